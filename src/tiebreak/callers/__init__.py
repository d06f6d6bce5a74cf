"""What a study can call for an output or a grade, one to a file."""
