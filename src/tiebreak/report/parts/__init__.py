"""What each job adds to the report."""
