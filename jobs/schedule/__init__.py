"""Run nights and refreshes on time: the scheduler, and one attempt at a slot."""
