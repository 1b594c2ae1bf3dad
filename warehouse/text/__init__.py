"""Text for people: counts and lists in messages, and what makes users' text safe to show."""

import re

MAX_LISTED = 10

_FORMULA = re.compile(r"\s*[=+@-]|[\t\r]")
_HARMLESS = re.compile(r"-|[+-]?\d+(\.\d+)?")
# A URL that was taken for a path has lost one of its two slashes.
_PASSWORD = re.compile(r"(\w:/{1,2}[^\s:/]*:)\S+(?=@)|(\bpassword=)[^\s&]+", re.IGNORECASE)


def spreadsheet_text(value: object) -> object:
    """Text that a spreadsheet would take for a formula gets a leading apostrophe."""
    if isinstance(value, str) and _FORMULA.match(value) and not _HARMLESS.fullmatch(value):
        return f"'{value}"
    return value


def hide_passwords(text: str) -> str:
    """Replace the password of every database URL in the text with asterisks."""
    return _PASSWORD.sub(r"\1\2***", text)


def counted(number: int, noun: str) -> str:
    """As in "1 row" and "1,200 rows"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(names: list[str], limit: int = MAX_LISTED) -> str:
    """The first few names, quoted, and how many more there are."""
    shown = ", ".join(map(repr, names[:limit]))
    return shown if len(names) <= limit else f"{shown} and {len(names) - limit:,} more"
