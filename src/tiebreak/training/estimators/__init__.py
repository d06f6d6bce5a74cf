"""What `train` fits: its own estimators, or a user's."""
