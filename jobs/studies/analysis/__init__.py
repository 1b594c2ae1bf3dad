"""The statistics of a study's responses."""
