"""The reward models behind the recommended value."""
