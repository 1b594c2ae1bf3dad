"""Thresholds that the importers and the models share. Reading them loads no library."""

# Two playlists are near-duplicates if they share this fraction of their combined songs.
NEAR_DUPLICATE_OVERLAP = 0.8
