"""`train`: a label for every row, with at most a stated share of them wrong."""
