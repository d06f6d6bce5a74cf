"""The disagreement coefficient, and the theorems' formulas for the number of labels."""
