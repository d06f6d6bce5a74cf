"""The rows to be labelled, and the numbers that are made of them."""
