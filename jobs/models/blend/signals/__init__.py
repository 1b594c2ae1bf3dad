"""The signals that `blend` and `next_song` weigh. To add one, write its file and list it below.

In the formulas, y is the song, n the number of cues, and L(x, e) = ln(1 + x / e). A cue's age is
the number of cues that play after it. In the signals that need dates, an age is in days.
"""

from jobs.models.blend.signals.artist import Artist
from jobs.models.blend.signals.base import Signal
from jobs.models.blend.signals.dismissals import Dismissals
from jobs.models.blend.signals.era import Era
from jobs.models.blend.signals.follows import Follows
from jobs.models.blend.signals.interest import Interest
from jobs.models.blend.signals.momentum import Momentum
from jobs.models.blend.signals.name import Name
from jobs.models.blend.signals.nearby import Nearby
from jobs.models.blend.signals.neighbours import Neighbours
from jobs.models.blend.signals.place import Place
from jobs.models.blend.signals.playlists import SimilarPlaylists
from jobs.models.blend.signals.popularity import Popular
from jobs.models.blend.signals.related_artists import RelatedArtists
from jobs.models.blend.signals.style import Style
from jobs.models.blend.signals.traits import Album, Genre

SIGNALS: list[type[Signal]] = [
    *(SimilarPlaylists, Nearby, Follows, Place, Style),
    *(Artist, RelatedArtists, Era, Album, Genre, Name, Popular),
    *(Interest, Neighbours, Momentum, Dismissals),
]
