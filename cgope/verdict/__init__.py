"""Arrays in, verdict out. docs/recommended.md has the method."""
