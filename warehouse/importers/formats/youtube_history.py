"""Read the music in `watch-history.json`, which Google Takeout writes for YouTube's two apps."""

import re
from collections.abc import Iterator
from pathlib import Path

from pydantic import AliasPath, Field

from warehouse.importers.options import ImportOptions
from warehouse.importers.reading.documents import records
from warehouse.importers.reading.labels import is_version, label_parts, split_label
from warehouse.importers.reading.records import Cells, Record, cells_of, history_stream
from warehouse.importers.stream import RowKind, Stream
from warehouse.songs.names import normalise

SIGNATURE = r'(?s)\A\s*\[(?=.*"header"\s*:\s*"YouTube).*"titleUrl"\s*:\s*"[^"]{0,80}/watch\?'
_COLUMNS = ["artist", "title", "played_at", "stamp", "skip"]
# Google puts each title in a sentence, in the language of the account.
_WATCHED = re.compile(
    r"(?:Watched|Listened to|Vous avez regardé|Has visto|Viste|Assistiu a|Hai guardato"
    r"|Obejrzano:) (.+)|(.+?) ?(?: angesehen| bekeken|を視聴しました)"
)
# YouTube makes such a channel for each artist, with one video for each song.
_TOPIC = re.compile(r"(.+) [-–] (?:Topic|Tema|Thema|トピック)")
_NO_ARTIST = {"Release", "Various Artists", "Music Library Uploads"}
_OFFICIAL = re.compile(
    r" ?[(\[](?:(?:official|hd|hq|4k|music|lyrics?|video|audio|visuali[sz]er) ?)+[)\]]", re.I
)


class _View(Record):
    header: str
    title: str
    time: str
    channel: str | None = Field(None, validation_alias=AliasPath("subtitles", 0, "name"))
    details: object = None

    def cells(self) -> Cells:
        channel = " ".join((self.channel or "").split())
        topic = _TOPIC.fullmatch(channel)
        is_music = topic or self.header.split() == ["YouTube", "Music"]
        if not is_music or "Google Ads" in str(self.details):
            return {"skip": "other video"}
        if not channel or (topic[1] if topic else channel) in _NO_ARTIST:
            return {"skip": "nameless row"}  # A video that was removed has no channel.
        if not (watched := _WATCHED.fullmatch(" ".join(self.title.split()))):
            return {
                "fault": "its title is in a language that Segue does not read: set the Google "
                "account to English, and export again"
            }
        title = watched[1] or watched[2]
        names = {"artist": topic[1], "title": title} if topic else _of_video(title, channel)
        return {**names, "played_at": self.time, "stamp": "start"}


def read(path: Path, kind: RowKind, options: ImportOptions) -> Iterator[Stream]:
    views = records(path, options.encoding, "item", "plays")
    yield history_stream(path, _COLUMNS, enumerate((cells_of(_View, view) for view in views), 1))


def _of_video(title: str, channel: str) -> Cells:
    """Name the song in a music video, whose title is "Artist - Title" or else the title alone."""
    label, artist = _OFFICIAL.sub("", title), channel.removesuffix("VEVO").strip()
    _, *rest = label_parts(label)
    if all(map(is_version, rest)):
        return {"artist": artist, "title": label}
    return split_label(label, title_first=normalise(rest[-1]) == normalise(artist))
