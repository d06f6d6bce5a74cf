"""Models' answers from the files that a command names, for every job that judges models."""
