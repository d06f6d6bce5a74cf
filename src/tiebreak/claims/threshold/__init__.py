"""`threshold`: a cut on a score, within ε of the best cut."""
