"""The entry that erases a selection, and the preview that holds it to what the person saw."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from omoide.base.errors import ConflictError
from omoide.forgetting.hiding import summarizing_again
from omoide.index.store import Index
from omoide.journal.facts import Fact
from omoide.journal.operations import Erase, Operation, PutFacts
from omoide.notes.likeness import fingerprint_of

MAX_PREVIEW_BYTES = 200_000
_MARK = 8  # characters


def erasing(index: Index, ids: Collection[str], *, may_return: bool = False) -> list[Operation]:
    relinked = tuple(_relinked(index, set(ids)))
    operations = [Erase(tuple(ids), may_return), *summarizing_again(index, ids)]
    return [PutFacts(relinked), *operations] if relinked else operations


def _relinked(index: Index, going: set[str]) -> Iterator[Fact]:
    """Yield the facts that an erased one had ended: each is current again, or ended by what came next."""
    successors = {fact.id: fact for fact in index.facts.as_stored(going)}
    for fact in index.facts.ended_by(successors):
        if fact.id in going:
            continue
        last, passed = fact, {fact.id}
        while last.replaced_by in successors and last.replaced_by not in passed:
            last = successors[last.replaced_by]
            passed.add(last.id)
        if last.replaced_by and last.replaced_by not in passed:
            yield replace(fact, replaced_by=last.replaced_by, duplicate=False)
        else:
            yield replace(fact, ended=None, replaced_by="", duplicate=False)


def preview_of(ids: Collection[str]) -> str:
    """Return a token with a mark for each id, so that a confirmation may take fewer things but no others.

    If those are too many to send back, it has one mark for them all, and confirms only the very same.
    """
    token = "p" + "".join(map(_mark, ids))
    return token if len(token) <= MAX_PREVIEW_BYTES else "q" + fingerprint_of(token, 4 * _MARK)


def check_preview(preview: str, ids: Collection[str]) -> None:
    seen = {preview[start : start + _MARK] for start in range(1, len(preview), _MARK)}
    if preview != preview_of(ids) and not seen.issuperset(map(_mark, ids)):
        raise ConflictError(
            "More would be erased than the preview showed, so nothing was. Look at a new preview.",
            reason="stale_preview",
        )


def _mark(id: str) -> str:
    return fingerprint_of(id, _MARK)
