"""What to explore next, for how long, and at what cost."""
