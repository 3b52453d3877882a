"""The statements of the papers, each with a verdict computed from the tables."""
