"""What jobs compute on: arrays in memory, and the code that reads them from the database."""

# Two playlists are near-duplicates if they share this fraction of their combined songs.
NEAR_DUPLICATE_OVERLAP = 0.8
