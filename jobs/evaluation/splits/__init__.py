"""Divide playlists or ratings into training data and test data."""
