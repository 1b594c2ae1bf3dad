"""What the readers of several formats share: files, headers, cells, JSON and XML."""
