"""Reading documents and summaries from wherever people keep them."""
