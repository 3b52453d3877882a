"""The study of the recommended estimate: what it records, how it is scored, and its page."""
