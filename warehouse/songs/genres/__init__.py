"""Find genres for songs that were imported without any. docs/genres.md gives the rules.

`dump` and `api` find a song's releases on Discogs, and `votes` turns their genres into the song's.
`inference` gives a song its artist's commonest genre. `store` writes the changes, and `routes` runs
these steps in order.
"""
