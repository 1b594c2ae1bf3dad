"""What jobs compute on: arrays in memory, and the code that reads them from the database."""

# Two playlists are near-duplicates if they share this fraction of their combined songs.
NEAR_DUPLICATE_OVERLAP = 0.8

HOUR = 3600  # Times are in seconds since 1970.
DAY = 24 * HOUR
WEEK = 7 * DAY
MONDAY = 4 * DAY  # Weeks are counted from the first Monday of 1970, in UTC.
