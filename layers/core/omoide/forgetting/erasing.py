"""Erasing: the entry that does it, the preview that it is held to, and destroying the stored text."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

from omoide.base.errors import ConflictError, DiskFullError, IndexBuildingError
from omoide.files.keeping import delete_erased
from omoide.forgetting.hiding import summarizing_again
from omoide.index.store import Index
from omoide.journal import operations as op
from omoide.journal.entries import Entry, Memory, Step
from omoide.journal.facts import Fact
from omoide.journal.operations import Erase, Operation, PutFacts
from omoide.memory.commits import commit, finish, publish
from omoide.memory.opening import StoredIndex
from omoide.memory.saving import discard, save_if_due, whole_index
from omoide.memory.services import Services
from omoide.notes.likeness import fingerprint_of
from omoide.notes.secrecy import awaiting_judging, lines_sharing_a_source
from omoide.ports import Deadline

MAX_PREVIEW_BYTES = 200_000
_FINGERPRINT_LENGTH = 8  # characters
MOST_BLANKED = 50_000  # entries, in one step
_READ_AT_ONCE = 25


def erasing(index: Index, ids: Collection[str], *, may_return: bool = False) -> list[Operation]:
    relinked = tuple(_relinked(index, set(ids)))
    operations = [*_keeping_lines_secret(index, set(ids)), Erase(tuple(ids), may_return)]
    operations += summarizing_again(index, ids)
    return [PutFacts(relinked), *operations] if relinked else operations


def _keeping_lines_secret(index: Index, going: set[str]) -> Iterator[Operation]:
    """Mark the lines that stay, and are secret only by a fact that goes. Else they would reach the Gist."""
    secrets = (fact for fact in index.facts.secret() if fact.id in going)
    lines = index.lines.many(lines_sharing_a_source(index, secrets) - going)
    if marked := tuple(replace(line, secret=True) for line in lines if not line.secret):
        yield op.EditSummary(marked)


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
    """Return a fingerprint of each id, so that a confirmation may take fewer things but no others.

    If those are too many to send back, return one of them all, which confirms only the very same.
    """
    token = "p" + "".join(map(_fingerprint, ids))
    return token if len(token) <= MAX_PREVIEW_BYTES else "q" + fingerprint_of(token, 4 * _FINGERPRINT_LENGTH)


def check_preview(preview: str, ids: Collection[str]) -> None:
    seen = {
        preview[start : start + _FINGERPRINT_LENGTH] for start in range(1, len(preview), _FINGERPRINT_LENGTH)
    }
    if preview != preview_of(ids) and not seen.issuperset(map(_fingerprint, ids)):
        raise ConflictError(
            "More would be erased than the preview showed, so nothing was. Look at a new preview.",
            reason="stale_preview",
        )


def _fingerprint(id: str) -> str:
    return fingerprint_of(id, _FINGERPRINT_LENGTH)


def scrub(memory: Memory, deadline: Deadline, services: Services) -> bool:
    """Destroy erased text and save the index, under the user's lease. Return whether the memory is clean.

    If time ran out, it stays due, and another event goes on.
    """
    try:
        index = whole_index(memory, deadline, services)
        is_done = index is not None and _scrub(memory, index, deadline, services)
    except IndexBuildingError:  # a segment was found to be lost
        is_done = False
    if not is_done:
        publish("MemoryChanged", memory, 0, services)
    return is_done


def _scrub(memory: Memory, index: StoredIndex, deadline: Deadline, services: Services) -> bool:
    with index.lock:
        through, was_clean = index.number, index.is_scrubbed
        dirty = index.erasures.to_blank(MOST_BLANKED)
        to_summarize = index.messages.count_waiting(most=1) or services.embedder or awaiting_judging(index)
    # Files and the journal go first: saving takes room, which a full disk does not have.
    if not was_clean:
        delete_erased(memory, services)
    try:
        blanked = 0 if was_clean else _blank(memory, dirty, Deadline(deadline.left / 2), services)
    except DiskFullError:
        discard(memory, services)  # which holds the text too, and whose room may be enough
        blanked = _blank(memory, dirty, Deadline(deadline.left / 2), services)
    try:
        if not save_if_due(memory, index, deadline, services):
            return False
    except DiskFullError:
        if was_clean:
            raise
        discard(memory, services)
    if not was_clean:
        commit(memory, lambda _: [op.Scrubbed(through, blanked)], services)
    if blanked < max(dirty, default=0) or len(dirty) == MOST_BLANKED:
        return False
    return finish(
        Step.SYNC, memory, through, Step.SUMMARIZE if to_summarize else Step.COMPACT, services, deadline
    )


def _blank(
    memory: Memory, dirty: Mapping[int, Collection[str]], deadline: Deadline, services: Services
) -> int:
    """Blank these ids in these entries, in order and while there is time. Return the last one done."""
    numbers, last = list(dirty), 0

    def blanks() -> Iterator[Entry]:
        nonlocal last
        for start in range(0, len(numbers), _READ_AT_ONCE):
            some = numbers[start : start + _READ_AT_ONCE]
            for entry in services.journal.get_all(memory, some):
                if (blank := entry.without(dirty[entry.number])) != entry:
                    yield blank
            last = some[-1]
            if not deadline.left:
                return

    services.journal.blank(memory, blanks())
    return last


def wipe_leftovers(memory: Memory, services: Services) -> None:
    """Erase all of a memory that has no owner any more, unless nothing is left in it."""

    def decide(index: Index) -> list[op.Operation]:
        holds_any = index.messages.count() or index.facts.count() or index.last.notes > index.last.wipe
        may_hold_more = not index.is_whole and not index.last.wipe
        return [op.Wipe()] if holds_any or may_hold_more else []

    commit(memory, decide, services, partial=True)
