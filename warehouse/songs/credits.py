"""Split a credit such as "A, B & C feat. D" into artists, by what else the catalogue holds.

"feat." and ";" always separate artists. Any other separator may be part of a name, as in "Brooks &
Dunn", so it needs evidence. docs/songs.md gives the rules.
"""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from warehouse.songs.folding import fold_artist, fold_credit, fold_words, unescaped
from warehouse.songs.names import real_name, split_at_featuring

Role = Literal["main", "guest"]

MAX_PARTS = 30  # Free text with more separators than this is taken for one name.

_SEPARATOR = re.compile(
    r"(,? (?:&|and|\+|y|e|et|und|vs\.?|versus|with|w/|feat|ft|(?:x|×)(?! (?:&|and|x) )) "
    r"|,(?!\d{3}\b) ?(?!\s*(?:jn?r|sn?r|ii+|iv|inc|ltd|esq)\b|\s*the$)| ?[/|•、×＆] ?| · )",
    re.IGNORECASE,
)
_LAST_BRACKET = re.compile(r"^([^(\[]*)[)\]]$")  # The one that closes "(feat. Guest)".
_BEFORE_A_GUEST = {"with", "w/", "feat", "ft"}
_BACKING_BAND = re.compile(r"(?:the|his|her|their|los|las|la|les|die|sus?|friends)\b", re.I)


class Credited(NamedTuple):
    name: str
    role: Role


class Splitter:
    """Splits credits. Let it `observe` all of the catalogue's credits first.

    `stated` gives the artists of the credits that a file or a user has split.
    """

    def __init__(self, stated: Mapping[str, Sequence[str]]) -> None:
        self._stated = {fold_credit(credit): names for credit, names in stated.items()}
        self._leads: Counter[str] = Counter()  # How many songs each folded name leads.
        self._songs: Counter[str] = Counter()  # The same, counting its songs as a guest too.
        self._guests: Counter[str] = Counter()  # The texts that name guests, as they are written.

    def observe(self, credit: str, songs: int = 1, *, as_guests: bool = False) -> None:
        """Learn that the names which surely stand alone in this credit have so many songs."""
        is_stated = fold_credit(credit) in self._stated
        for section, role in [Credited(credit, "main")] if is_stated else _sections(credit):
            for name in self._stated.get(fold_credit(section)) or [section]:
                self._songs[fold_artist(name)] += songs
                if role == "main" and not as_guests:
                    self._leads[fold_artist(name)] += songs
                else:
                    self._guests[name] += songs

    def observe_guest_lists(self) -> None:
        """Learn the names in the lists of guests too. Call this once, after all of `observe`."""
        lists = [(self._split_section(text, "guest"), n) for text, n in self._guests.items()]
        for artists, songs in lists:
            for name, _ in artists if len(artists) > 1 else ():
                self._songs[fold_artist(name)] += songs

    def knows(self, names: str) -> bool:
        """Check whether the text is a known artist, or starts with one before a separator."""
        return any(fold_artist(each) in self._songs for each in [names, _SEPARATOR.split(names)[0]])

    def split(self, credit: str, *, as_guests: bool = False) -> list[Credited]:
        """Return the credit's artists in order. `as_guests` says that a title named them."""
        if stated := self._stated.get(fold_credit(credit)):
            guests = (
                f" {fold_words(' '.join(split_at_featuring(credit)[0 if as_guests else 1 :]))} "
            )
            return [
                Credited(name, "guest" if f" {fold_artist(name)} " in guests else "main")
                for name in stated
            ]
        return [
            artist
            for section, role in _sections(credit)
            for artist in self._split_section(section, "guest" if as_guests else role)
        ]

    def _split_section(self, text: str, role: Role) -> list[Credited]:
        if stated := self._stated.get(fold_credit(text)):
            return [Credited(name, role) for name in stated]
        tokens = _SEPARATOR.split(text)  # Parts and separators take turns.
        if not 1 < len(tokens) < 2 * MAX_PARTS or not all(map(real_name, tokens[::2])):
            return [Credited(text, role)]
        parts = self._parts(tokens)
        if len(parts) == 1 or not self._is_collaboration(text, parts, role):
            return [Credited(text, role)]
        artists = []
        for separator, name in parts:
            role = "guest" if separator.lower() in _BEFORE_A_GUEST else role
            is_known = fold_artist(name) in self._leads
            artists += self._split_section(name, role) if is_known else [Credited(name, role)]
        return artists

    def _parts(self, tokens: list[str]) -> list[tuple[str, str]]:
        """Cut the text into names, each with the separator before it.

        The longest known name is taken first, so that a band with "&" in its name stays whole in a
        collaboration. An unknown "The Herons" stays with the name before it.
        """
        parts: list[tuple[str, str]] = []
        start = 0
        while start < len(tokens):
            ends = range(len(tokens) - (0 if start else 2), start + 1, -2)
            known = (end for end in ends if fold_artist("".join(tokens[start:end])) in self._leads)
            end = next(known, start + 1)
            name, separator = "".join(tokens[start:end]), tokens[start - 1] if start else ""
            if parts and _BACKING_BAND.match(name) and fold_artist(name) not in self._songs:
                parts[-1] = (parts[-1][0], parts[-1][1] + separator + name)
            else:
                parts.append((separator.strip(), name.strip()))
            start = end + 1
        return parts

    def _is_collaboration(self, text: str, parts: list[tuple[str, str]], role: Role) -> bool:
        whole = self._leads[fold_artist(text)]
        songs = [self._songs[fold_artist(name)] for _, name in parts]
        is_full_name = [" " in fold_artist(name) for _, name in parts]
        if role == "guest" and not whole:  # Guests usually come as a list.
            return any(songs) or any(is_full_name) or len(parts) > 2
        if all(songs):
            # In a large catalogue, some artist is called Iron and another Wine. But the band has
            # more songs than they have.
            may_be_a_band = not any(is_full_name) or _BACKING_BAND.match(parts[-1][1])
            return not may_be_a_band or min(songs) >= whole
        is_list = len(parts) > 2 or parts[1][0] != ","
        unknown_are_full = all(full for full, n in zip(is_full_name, songs, strict=True) if not n)
        some_full_is_known = any(full and n for full, n in zip(is_full_name, songs, strict=True))
        return is_list and unknown_are_full and some_full_is_known


def has_separator(name: str) -> bool:
    """Check whether the name could be taken for several."""
    return ";" in name or bool(_SEPARATOR.search(name)) or len(split_at_featuring(name)) > 1


def folded_parts(name: str) -> list[str]:
    """Return what the name's separators would split it into, or [] if it has none."""
    parts = _SEPARATOR.split(name)[::2]
    return [*map(fold_artist, parts)] if len(parts) > 1 else []


def without_repeats(artists: Iterable[Credited]) -> list[Credited]:
    """Keep each artist's first place. Whoever is named as a guest is one, unless they lead."""
    found: dict[str, Credited] = {}
    for artist in artists:
        first = found.setdefault(key := fold_artist(artist.name), artist)
        if artist.role == "guest" and key != next(iter(found)):
            found[key] = Credited(first.name, "guest")
    return list(found.values())


@lru_cache(maxsize=2**16)
def _sections(credit: str) -> list[Credited]:
    """Split the credit where that needs no evidence."""
    main, *guests = split_at_featuring(unescaped(credit))
    texts = [Credited(main, "main")]
    texts += [Credited(_LAST_BRACKET.sub(r"\1", text.strip()), "guest") for text in guests]
    return [
        Credited(name, role)
        for text, role in texts
        for name in map(real_name, text.split(";"))
        if name
    ]
