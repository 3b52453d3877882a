"""What each command does: read the tables, call the library, wrap the result."""
