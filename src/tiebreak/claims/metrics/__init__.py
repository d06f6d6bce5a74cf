"""Recall, precision and F1, for `estimate` and `gate`."""
