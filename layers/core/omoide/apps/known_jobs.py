"""The side jobs that only their app's fixed prompt gives away, since they are laid out like a question."""

import re

_OPENINGS = (
    # LibreChat, once a chat fills the context: it appends these to the older turns, to have them summarized,
    "Hold on, before you continue I need you to write me a checkpoint",
    "Hold on again, update your checkpoint.",
    # and then sends the summary as a turn of the person's.
    "This is your own checkpoint: you wrote it",
    # Open WebUI's emoji in a call, and its merging of several models' answers.
    "Your task is to reflect the speaker's likely facial expression",
    "You have been provided with a set of responses from various models",
)
_LEADING_ELEMENT = re.compile(r"<([\w-]+)>\n.*?\n</\1>\s*", re.DOTALL)


def is_known_job(message: str) -> bool:
    """Return whether a message opens with one of these prompts, or does so after an element."""
    element = _LEADING_ELEMENT.match(message)
    return message.startswith(_OPENINGS, element.end() if element else 0)
