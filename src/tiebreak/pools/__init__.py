"""Tables that stay in a database engine, which counts their rows and hands over only the first few."""
