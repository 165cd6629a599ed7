"""A summary in plain text. Its lines count as the person's own, so a chat log or a table is refused.

Both are known by their layout, and a refusal says how to get notes past it.
"""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from omoide.base.fields import MAX_TEXT_BYTES
from omoide.base.text import chunks, size
from omoide.transfer.readers.items import Items, Written, refusal
from omoide.transfer.readers.lists import DELIMITERS

_CLOCK = r"(?:午[前後] ?)?\d\d?:\d\d(?::\d\d)?(?:\s?[AaPp]\.?[Mm]\.?)?"
_DAY = r"\d{1,4}[/.-] ?\d\d?[/.-] ?\d{1,4}\.?"
_NAME = r"[^\W\d][^:：\t\[\]<>*]{0,39}?"
# Each finds the speaker's name in a line as messengers write it.
_STAMPED = [
    re.compile(pattern)
    for pattern in (
        rf"(?:{_DAY} )?{_CLOCK}\t([^\t]+)\t",  # LINE on a phone
        rf"\[?{_DAY}[,T ] ?{_CLOCK}[^\s\]]*\]?(?: -)? ([^:：]{{1,40}})[:：]",  # WhatsApp
        rf"\[{_CLOCK}(?:, {_DAY})?\] ({_NAME})[:：]",
        rf"(?:\[?{_CLOCK}\]? )?<([^<>/\s]+)> ",  # IRC
        rf"({_NAME}),? *(?:\[|— )(?:{_DAY},?|\w+ at)? ?{_CLOCK}\]?$",  # Telegram, Discord
        rf"\[({_NAME})\] \[[^\]]*{_CLOCK}\] ",  # KakaoTalk
    )
]
# These also fit notes and timetables, so they count only where the speakers take turns.
_LABELLED = [
    re.compile(pattern)
    for pattern in (
        rf"(?:{_CLOCK}\s+)?(?:\*\*)?({_NAME})(?:\*\*)?(?:：|:(?:\s|\*\*|$))",
        rf"{_CLOCK}\s+(\S+)\s",  # LINE on a computer
        rf"({_NAME})\s+{_CLOCK}$",  # Slack
        r"(\w{1,20})「.*」$",
    )
]
_MESSENGER_HEADING = re.compile(r"\[LINE\] |WEBVTT\b")  # the latter is a meeting's transcript
_ROLE_FIELD = re.compile(r"""["'](?:role|sender)["']\s*:\s*["']""")  # messages as data, but not as valid JSON
_HEADING = re.compile(r"#{1,6} +(\w+(?: said)?):?$")
_USER = re.compile(r"(?:user|human|you|me|ユーザー|あなた|私)(?: said)?", re.IGNORECASE)
_ASSISTANT = re.compile(r"(?:assistant|ai|chatgpt|claude|gemini|アシスタント)(?: said)?", re.IGNORECASE)
_TABLE_RULE = re.compile(r"\|? *:?-{3,}:? *\|[-:| ]*$")
_BULLETS = ("- ", "* ", "+ ", "・", "• ")
_TABLE_ROWS = 3
_LONGEST_LINE = MAX_TEXT_BYTES // 4  # characters, of up to four bytes
_IF_NOTES = 'If these are your own notes, start each line with "- ", in a .txt file.'


def read_summary(text: str, name: str, *, is_table: bool) -> Items:
    if is_table:
        raise _table(name)
    lines = (
        line[n : n + _LONGEST_LINE] for line in text.splitlines() for n in range(0, len(line), _LONGEST_LINE)
    )
    for part in chunks(filter(str.strip, lines), lambda line: size(line) + 1, MAX_TEXT_BYTES):
        check_is_summary("\n".join(part), name)
        yield Written("\n".join(part))


def check_is_summary(text: str, name: str) -> None:
    """Raise if the text is laid out as a chat log or as a table."""
    lines = [line.strip("\ufeff\u200e ") for line in text.splitlines() if line.strip()]
    lines = [line for line in lines if not line.startswith(_BULLETS)]
    if _is_chat_log(lines):
        raise refusal(
            "chat_log",
            f"{name} is a chat log, and other people's words must not join your summary. To import it, make "
            f'it a CSV with the columns "role", "name", "text" and "time". {_IF_NOTES}',
        )
    if _is_table(lines):
        raise _table(name)


def _table(name: str) -> Exception:
    return refusal(
        "table", f'{name} is a table, but has no columns named "role" and "text". Name them. {_IF_NOTES}'
    )


def _is_chat_log(lines: Sequence[str]) -> bool:
    if lines and _MESSENGER_HEADING.match(lines[0]):
        return True
    if any(map(_ROLE_FIELD.search, lines)):
        return True
    if any(len(_speakers(lines, pattern)) >= 2 for pattern in _STAMPED):
        return True
    if any(_has_an_assistant(_speakers(lines, pattern)) for pattern in (*_LABELLED, _HEADING)):
        return True
    return any(_take_turns(_speakers(lines, pattern)) for pattern in _LABELLED)


def _speakers(lines: Sequence[str], pattern: re.Pattern[str]) -> list[str]:
    return [found[1] for line in lines if (found := pattern.match(line))]


def _has_an_assistant(labels: Sequence[str]) -> bool:
    """Return whether an assistant speaks with someone. One line of notes may also start with "AI:"."""
    answers = [label for label in labels if _ASSISTANT.fullmatch(label)]
    has_another = len(answers) < len(labels)
    return bool(answers) and has_another and (len(answers) > 1 or any(map(_USER.fullmatch, labels)))


def _take_turns(labels: Sequence[str]) -> bool:
    """Return whether a few labels keep coming back, as speakers do."""
    turns = [after for before, after in pairwise(["", *labels]) if after != before]
    returns = len(turns) - len(set(labels))
    return returns > 0 and 2 * returns >= len(set(labels))


def _is_table(lines: Sequence[str]) -> bool:
    if any(_TABLE_RULE.match(line) for line in lines):
        return True
    spaced = {line.count(", ") for line in lines}  # prose has these too, but not as many on every line
    if len(lines) >= _TABLE_ROWS and len(spaced) == 1 and min(spaced) >= 2:
        return True
    for delimiter in DELIMITERS:
        widths = Counter(_cell_count(line, delimiter) for line in lines)
        rows = max((count for width, count in widths.items() if width > 1), default=0)
        if rows >= 2 and (rows == len(lines) or (rows >= _TABLE_ROWS and 2 * rows > len(lines))):
            return True
    return False


def _cell_count(line: str, delimiter: str) -> int:
    """Return how many cells a line has. A comma in prose has a space after it, or is inside 1,000."""
    row = re.sub(r"[,;] |(?<=\d),(?=\d{3}\b)", "", line.strip()[:1000])
    return len(next(csv.reader([row], delimiter=delimiter), []))
