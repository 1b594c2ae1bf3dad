"""Segue recommends songs for playlists and listeners, from a database and back into it."""
