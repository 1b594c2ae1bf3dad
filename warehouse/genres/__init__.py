"""Genres for songs that came without. docs/genres.md gives the rules.

`dump` and `api` find a song's releases at Discogs, `votes` turns those into genres, `inference`
lends a song its artist's, and `store` writes what differs. `routes` runs them in order.
"""
