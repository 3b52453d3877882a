"""One repetition, and the scheduler and backends that run many."""
