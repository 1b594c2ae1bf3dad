"""What the site says when it cannot show someone a page. Each message gives the next step."""

from typing import NamedTuple

_HOW_TO_LEAVE = {
    "PROLIFIC_PID": "Please return your submission on Prolific.",
    "workerId": "Please return the task on Mechanical Turk.",
}
_OPEN_THE_LINK = "Open the link from your invitation again."


class Message(NamedTuple):
    text: str
    status: int
    can_retry: bool = False  # Whether the page offers a link to try again.


class RefusedError(Exception):
    """Ends a request, and shows this message in place of the page."""

    def __init__(self, message: Message) -> None:
        super().__init__(message.text)
        self.message = message


EXPIRED = Message("This page has expired. Allow cookies, and try again.", 400, can_retry=True)
NO_ID = Message(f"Your link has no ID. {_OPEN_THE_LINK}", 400)
INVALID_ID = Message(f"The ID in your link is not valid. {_OPEN_THE_LINK}", 400)
NOT_ACCEPTED = Message("Please accept the task first.", 403)
IMPORTED = Message(
    "This study already has answers under your ID, so you cannot take part again. "
    "If that is a mistake, tell the researcher who invited you.",
    403,
)
NO_DATABASE = Message(
    "We could not reach our records. Your earlier answers are safe: please reload this page.", 503
)


def bad_request(status: int) -> Message:
    """Return the message for a request that no page of the site makes, or that made it fail."""
    return Message(f"We could not show this page. {_OPEN_THE_LINK}", status)


def closed(id_parameter: str | None) -> Message:
    """`id_parameter` names the link's participant id, which tells the recruiting platform."""
    return Message(f"This study has closed. {_how_to_leave(id_parameter)}", 404)


def full(id_parameter: str | None, *, may_reopen: bool) -> Message:
    text = f"This study is full. Thank you for your interest. {_how_to_leave(id_parameter)}"
    if may_reopen:
        text += "\n\nYou can also try again later, because a place comes free if someone stops."
    return Message(text, 403, can_retry=may_reopen)


def begun_elsewhere(key: str) -> Message:
    return Message(
        "You began this study in another browser, and your answers are safe. Open your link in "
        "that browser to go on, or to see your completion code.\n\n"
        f"If you cannot, ask the researcher who invited you to unlock the ID {key}. "
        "You can then go on here from where you stopped.",
        403,
        can_retry=True,
    )


def _how_to_leave(id_parameter: str | None) -> str:
    otherwise = "You can close this page. If you were invited, please tell the researcher."
    return _HOW_TO_LEAVE.get(id_parameter or "", otherwise)
