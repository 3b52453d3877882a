"""The results of `evaluate`, `plan` and `learn`, and the forms in which they are shown."""
