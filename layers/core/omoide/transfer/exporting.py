"""Taking a memory away, in pages that POST /import takes as they are. Hidden and replaced things go too."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from omoide.accounts.users import Account
from omoide.base.errors import InvalidInputError
from omoide.base.text import size
from omoide.index.store import Index
from omoide.journal.entries import FORMAT, Memory
from omoide.journal.facts import Fact
from omoide.journal.messages import Message, Title
from omoide.journal.records import dumps
from omoide.journal.summary import Line
from omoide.memory.commits import current
from omoide.memory.services import Services
from omoide.memory.views import page_of_messages
from omoide.transfer.portable import MAX_IDS, as_exported

MAX_RECORDS = 500  # of each kind, in a page
MAX_VERSIONS = 100  # of a fact
_PAGE_BYTES = 1_500_000  # a client may send it back with each character escaped, and Lambda takes 6 MB
_Records = list[dict[str, Any]]


def export_page(account: Account, memory: Memory, after: str, services: Services) -> dict[str, Any]:
    """Return the records that follow `after`, which is the name of a section and the id of a record in it."""
    page: dict[str, Any] = {"format": FORMAT, "persona": memory.persona} | {name: [] for name in _SECTIONS}
    weight, last = 0, after
    with current(memory, services) as index:
        for section, record in _records_after(index, after):
            weight += size(dumps(record))
            if last != after and (weight > _PAGE_BYTES or len(page[section]) == MAX_RECORDS):
                return page | {"next": last}
            page[section].append(record)
            last = f"{section}:{record['id']}"
        summary = index.lines.text()  # for a reader; an import takes the lines
    return page | {"summary": summary, "last_timezone": account.record.get("zone"), "next": None}


def _records_after(index: Index, after: str) -> Iterator[tuple[str, dict[str, Any]]]:
    names = list(_SECTIONS)
    start, _, id = (after or names[0]).partition(":")
    if start not in names:
        raise InvalidInputError(
            '"after" must be the "next" of a page. Start again without it.', field="after"
        )
    for section in names[names.index(start) :]:
        while records := _SECTIONS[section](index, id):
            yield from ((section, record) for record in records)
            id = records[-1]["id"]
        id = ""


def _hides(index: Index, after: str) -> _Records:
    """Return the acts of hiding, oldest first. Each record names the acts that hide it."""
    acts = [{"id": act.id, "at": act.at.isoformat()} for act in reversed(index.hides.acts("", -1))]
    return acts[_place_after([act["id"] for act in acts], after) :]


def _messages(index: Index, after: str) -> _Records:
    heads = index.messages.page(after, MAX_RECORDS + 1, only_visible=False)
    messages = index.messages.many(page_of_messages(heads))
    stages = index.messages.stages(message.id for message in messages)
    return [record | {"stage": stages[record["id"]]} for record in _with_states(index, messages)]


def _facts(index: Index, after: str) -> _Records:
    facts = index.facts.page_as_stored(after, MAX_RECORDS + 1)
    records = _with_states(index, [replace(fact, sources=fact.sources[-MAX_IDS:]) for fact in facts])
    return [
        record | {"versions": _wordings(index, fact)} for record, fact in zip(records, facts, strict=True)
    ]


def _wordings(index: Index, fact: Fact) -> _Records:
    """Return a fact's earlier wordings, each with when it was changed."""
    versions = index.facts.earlier_versions(fact.id)
    following = [*(version.text for version, _ in versions), fact.text][1:]
    return [
        {"text": version.text, "changed": changed.isoformat(), "sources": version.sources[-MAX_IDS:]}
        for (version, changed), next_text in zip(versions, following, strict=True)
        if version.text != next_text
    ][-MAX_VERSIONS:]


def _titles(index: Index, after: str) -> _Records:
    titles = sorted((title for title in index.titles.everything() if title.id > after), key=lambda t: t.id)
    return _with_states(index, titles[: MAX_RECORDS + 1])


def _lines(index: Index, after: str) -> _Records:
    lines = index.lines.everything()
    rest = lines[_place_after([line.id for line in lines], after) :]
    return _with_states(index, [*map(_with_sources_that_fit, rest)])


def _with_sources_that_fit(line: Line) -> Line:
    untraced = line.untraced or len(line.sources) > MAX_IDS
    return replace(line, sources=line.sources[-MAX_IDS:], earlier=line.earlier[-MAX_IDS:], untraced=untraced)


def _place_after(ids: list[str], after: str) -> int:
    """Return where to go on. If that record has gone, start again: an import takes each only once."""
    return ids.index(after) + 1 if after in ids else 0


def _with_states(index: Index, items: Sequence[Message | Fact | Line | Title]) -> _Records:
    records: dict[str, dict[str, Any]] = {item.id: as_exported(item) | {"hidden": False} for item in items}
    for act in index.hides.acts_hiding(records):
        for name, ids in (("hidden_by", act.ids), ("request_for", act.request)):
            for id in records.keys() & ids:
                records[id]["hidden"] = True
                records[id].setdefault(name, []).append(act.id)
    for act in index.hides.acts_replacing(records):
        for id in records.keys() & act.ids:
            records[id].setdefault("hidden_by", []).append(act.id)
    for id in index.hides.replaced(records):
        records[id]["replaced"] = True
    for id in index.hides.refused(records):
        records[id]["refused"] = True
    return list(records.values())


# In this order, an import meets nothing before what it was drawn from.
_SECTIONS: dict[str, Callable[[Index, str], _Records]] = {
    "hides": _hides,
    "messages": _messages,
    "titles": _titles,
    "facts": _facts,
    "lines": _lines,
}
