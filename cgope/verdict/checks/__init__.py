"""One small function per trap. Each returns a warning or nothing; `traps` runs them all."""
