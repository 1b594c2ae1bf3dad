"""What the scheduler relies on: when a schedule is due, and one attempt at a slot."""
