"""What each column of a user's table is for."""
