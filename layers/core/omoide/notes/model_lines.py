"""The summary lines that a model adds and drops. It never touches the person's."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import accumulate

from omoide.base.errors import BadReplyError, InvalidInputError
from omoide.base.fields import Fields
from omoide.base.text import clip, one_line, plain, size
from omoide.index.store import Index
from omoide.journal.messages import Message
from omoide.journal.operations import EditSummary
from omoide.journal.summary import Line, ends_in_colon, identity, line_id, wording
from omoide.language.credentials import masked
from omoide.notes.likeness import subject_words
from omoide.notes.reply import chosen, items_of

# Of a model's lines. A model is asked to shorten them beyond the first; beyond the second, the oldest go.
TIDY_BYTES, MAX_BYTES = 3600, 4800
_MAX_LINE_BYTES = 600
_STUTTER = re.compile(r"(\w.{2,299}?)\1{9}")
_NOTHING = r"\W*+(?:n/?a|none|null|empty|no changes?|unchanged|(?:特に|変更)?なし)?\W*"


@dataclass(frozen=True)
class NewLine:
    text: str
    secret: bool | None
    sources: Sequence[Message]
    replaces: Sequence[Line]


def weight_of(lines: Iterable[Line]) -> int:
    return sum(size(line.text) + 1 for line in lines)


def by_model(lines: Iterable[Line]) -> list[Line]:
    return [line for line in lines if line.author == "model"]


def read_lines(
    notes: Fields, summary: Sequence[Line], messages: Sequence[Message] = ()
) -> tuple[list[NewLine], list[Line]]:
    """Return the lines that a reply adds, and those that it drops."""
    offered = list(_offered(notes, summary, messages))
    texts = [line.text for line in offered]
    if len(texts) > 2 * len(set(texts)) + 2 or any(map(_STUTTER.search, texts)):
        raise BadReplyError("The model's notes repeated themselves, so nothing was changed.")
    replaced = [old for line in offered for old in line.replaces]
    dropped = list(dict.fromkeys(by_model([*chosen(summary, notes, "drop_lines"), *replaced])))
    unclaimed = [line for line in dropped if line not in replaced]
    return [_traced(line, unclaimed, messages) for line in offered], dropped


def _offered(notes: Fields, summary: Sequence[Line], messages: Sequence[Message]) -> Iterator[NewLine]:
    for given in items_of(notes, "add_lines"):
        with suppress(InvalidInputError):
            text = masked(one_line(given.text("text", 2**17)))
            if not re.fullmatch(_NOTHING, plain(wording(text))):
                secret = given.flag("secret") if given.has("secret") else None
                replaces = by_model(chosen(summary, given, "replaces"))
                yield NewLine(text, secret, chosen(messages, given, "sources"), replaces)


def _traced(line: NewLine, unclaimed: Sequence[Line], messages: Sequence[Message]) -> NewLine:
    """Return the line with all that it may be drawn from, where the model has not said."""
    if not line.sources and not line.replaces:
        return replace(line, sources=messages, replaces=unclaimed)
    words = subject_words(line.text)
    related = [old for old in unclaimed if words & subject_words(old.text)]
    return replace(line, replaces=[*line.replaces, *related])


def editing(index: Index, added: Sequence[NewLine], dropped: Sequence[Line]) -> list[EditSummary]:
    """Return the edit, if there is any. The model's oldest lines make room for its new ones."""
    dropped_ids = {line.id for line in dropped}
    staying = [line for line in index.lines.visible() if line.id not in dropped_ids]
    last_place = index.lines.last_place()
    lines = [_as_line(new, last_place + n) for n, new in enumerate(_not_yet_in(staying, added), 1)]
    crowded_out = _beyond_the_limit([*by_model(staying), *lines]) if lines else []
    edit = EditSummary(
        tuple(line for line in lines if line not in crowded_out),
        tuple(line.id for line in [*dropped, *crowded_out] if line not in lines),
    )
    return [edit] if edit.lines or edit.drop else []


def _not_yet_in(summary: Sequence[Line], added: Sequence[NewLine]) -> Iterator[NewLine]:
    """Yield the lines that say something new. Under a heading such as "Dad:", the same words do."""
    said = {identity(line.text) for line in summary}
    for line in added:
        if ends_in_colon(line.text):
            said = set()
        if identity(line.text) not in said:
            said.add(identity(line.text))
            yield line


def _as_line(new: NewLine, place: float) -> Line:
    return Line(
        line_id(),
        clip(new.text, _MAX_LINE_BYTES),
        place,
        sources=(*(old.id for old in new.replaces), *(message.id for message in new.sources)),
        secret=any(old.secret for old in new.replaces) or new.secret,
    )


def _beyond_the_limit(lines: Sequence[Line]) -> list[Line]:
    newest_first = lines[::-1]
    totals = accumulate(weight_of([line]) for line in newest_first)
    return [line for line, total in zip(newest_first, totals, strict=True) if total > MAX_BYTES]
