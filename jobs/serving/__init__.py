"""The one path to a list, which a night, a refresh, a request and the pages all take.

store   Fits a model, stores it, and loads it again.
cache   Keeps loaded models in memory, for as long as they are the published ones.
asking  Turns playlists and listeners into the queries that a fitted model takes.
lists   Scores those queries, and applies the rules.
"""
