"""What a command makes of its files: it finds the columns that options name, and guesses the rest."""
