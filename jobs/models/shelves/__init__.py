"""The kinds of shelf, by name. To add one, put its file in this package and add a line below.

In the formulas, an age is in days before the listener's latest play, or the playlist's latest
entry.
"""

MIXES = [f"mix_{number}" for number in range(1, 7)]
# These are import paths, so that reading the settings does not wait for SciPy to load.
KINDS = {
    "discover": "jobs.models.shelves.discover:Discover",
    "on_repeat": "jobs.models.shelves.on_repeat:OnRepeat",
    "new_releases": "jobs.models.shelves.new_releases:NewReleases",
    **dict.fromkeys(MIXES, "jobs.models.shelves.mixes:Mix"),
    "rediscover": "jobs.models.shelves.rediscover:Rediscover",
}
