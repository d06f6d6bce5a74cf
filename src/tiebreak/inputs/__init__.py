"""What each column of a user's table is for. `builder.py` is the way in."""
