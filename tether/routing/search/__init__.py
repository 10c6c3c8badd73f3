"""The local search: Or-opt and Lin-Kernighan moves on neighbour lists, with kicks."""
