"""Parts that several jobs use. No job imports another."""
