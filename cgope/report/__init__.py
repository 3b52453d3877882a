"""The result of `evaluate`, and the forms in which it is shown."""
