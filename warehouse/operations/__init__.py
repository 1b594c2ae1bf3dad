"""Looking after a running system: the schedule's slots, its health, and erasure."""
