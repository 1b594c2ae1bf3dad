"""Helpers that several format readers share, for files, headers, cells, JSON and XML."""
