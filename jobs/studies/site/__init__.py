"""The web pages on which participants take part in a study."""
