"""What answering one request needs besides a model: stored fits, and reasons."""
