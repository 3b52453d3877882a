"""Files and data frames to Arrow tables, and back."""
