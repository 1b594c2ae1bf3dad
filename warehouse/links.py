"""Remove the credentials from links, before a link is stored or shown."""

import re

# Servers give their tokens any name, so only the parameters that are known to identify a song or
# its format are kept. Their values must be plain, because a value can be a link itself.
_HARMLESS = re.compile(
    r"(?:[iv]|oid|(?:track|song|item|video|media_?source)?_?id|track|song|file|path"
    r"|format|container|static)=(?:[\w.,+/ -]|%(?!3[adf]|40|25)[0-9a-f]{2})*",
    re.IGNORECASE,
)
_USER = re.compile(
    r"""
    (?: (?<=://) | (?<=^//) ) (?![a-z]:\\)
        # A password may hold an unescaped / ? or #. A colon before a port starts no password.
        (?: [^/?\#]*@ | [^/?\#:\[]*: (?!\d*[/?\#]) [^@]*@ (?:[^/?\#]*@)? )
    | (?<=%3a%2f%2f) (?:(?!%2f)[^/])* %40  # The link is escaped inside another.
    | ^ [\w.-]+ : [^\s/\\:]+ @ (?=[\w.-]+(?::\d+)?/)  # The link has no scheme.
    """,
    re.IGNORECASE | re.VERBOSE,
)
_REMOTE_LINK = re.compile(r"(?<!file)://", re.IGNORECASE)
# Besides a query and a fragment, servers and players put parameters after ; & or |. A few
# characters after a ? or # are no token, but the rest of a name such as "What?.mp3".
_PARAMETERS = re.compile(r"[?#](?=\S{0,5}=|\S{6})|[;&|](?=[\w-]+=)")
# Other text may be a title or a file's name, in which only "?name=" shows a query.
_QUERY = re.compile(r"\?(?=[\w.-]+=)")


def without_credentials(text: str) -> str:
    """Remove a link's user, its password, and every parameter that does not identify a song.

    The link may be the end of a longer text. Text without a link is returned as it is.

    >>> without_credentials("https://ann:secret@example.org/rest/stream?u=ann&t=26719a&id=7#k=1")
    'https://example.org/rest/stream?id=7'
    >>> without_credentials("Music/Who? #1 (R&B=Love).mp3")
    'Music/Who? #1 (R&B=Love).mp3'
    """
    text = _USER.sub("", text)
    link = _REMOTE_LINK.search(text)
    start = _PARAMETERS.search(text, link.end()) if link else _QUERY.search(text)
    if not start:
        return text
    address, parameters = text[: start.start()], text[start.start() :]
    kept = "&".join(filter(_HARMLESS.fullmatch, re.split(r"[?#;&|]", parameters)))
    return f"{address}{'?' if '?' in parameters else start[0]}{kept}" if kept else address
