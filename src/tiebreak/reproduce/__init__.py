"""`tiebreak reproduce`: the theorems' checkable predictions, tried on the real learners."""
