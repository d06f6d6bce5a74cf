"""The ask and tell loop, the file that keeps it, and its verification. It knows no job by name."""
