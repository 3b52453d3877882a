"""The recommended estimate, its interval and its verdict. docs/recommended.md has the method."""
