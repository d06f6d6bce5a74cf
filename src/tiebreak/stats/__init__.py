"""What a certificate rests on. Saved studies replay this code, so no number in it may ever change.

A better test is new code beside the old, under a new name in its job's `tests`.
"""
