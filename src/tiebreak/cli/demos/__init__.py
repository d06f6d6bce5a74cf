"""`tiebreak demo`, which needs no download."""
