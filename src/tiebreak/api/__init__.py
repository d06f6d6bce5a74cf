"""What Python users call, whatever the job. The commands are thin wrappers around it."""
