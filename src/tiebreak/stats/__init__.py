"""What a certificate rests on: a random order, a reader of it, and one sequential test."""
