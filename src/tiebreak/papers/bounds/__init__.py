"""The papers' confidence bounds: pure functions of numbers."""
