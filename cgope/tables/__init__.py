"""Users' tables: from files or data frames to a checked log and its targets."""
