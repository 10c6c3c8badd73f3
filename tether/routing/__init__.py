"""Tours of many cities, after Pan et al., "H-TSP" (2023), and by local search."""
