"""From the repetitions' records to metrics and tables."""
