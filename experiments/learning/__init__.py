"""What the studies of policy learning add to the one runner."""
