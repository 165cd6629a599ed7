"""What may go with the things that a person names, and what they can then count on.

Both go by the statements' own words: what goes must tell of what was named, and a word must be gone once the
person has named every place where they put it. A coincidence takes nothing but an answer's sentence.
"""

import math

from tests.simulation.statements import coincidences_in, keys_in


def keys_told_of(ledger, named, going):
    """Return the keys in what was named, in its other wordings, and in the requests to forget it."""
    requests = [item for item in going if item.id in ledger.requests]
    keys = {key for item in (*named, *_earlier_wordings(ledger, going), *requests) for key in item.keys}
    return _with_corrections(ledger, keys)


def said_but_not_named(ledger, named, going):
    """Return what goes of the person's words, though it was neither named nor the source of what was."""
    ids = {item.id for item in (*named, *_earlier_wordings(ledger, going))} | ledger.requests
    of_facts = _with_corrections(ledger, {key for item in named if item.kind == "fact" for key in item.keys})
    notes = [item for item in going if item.kind in ("fact", "line")]

    def may_go(item):
        message = item.whole
        rests_on_it = [note for note in notes if message.id in note.record.sources]
        if message.id in ids or item.id in ids:
            return True
        if message.by_hand:  # a wording, now or earlier, of a note that goes
            return bool(rests_on_it) or any(note.by_hand and message.keys <= note.keys for note in notes)
        keys = {key for each in named if each.whole is message for key in each.keys}
        if any(note.kind == "fact" for note in rests_on_it):
            keys |= of_facts
        return bool(keys) and item.keys <= keys

    return [item for item in going if item.whole.kind == "said" and not may_go(item)]


def not_selected(ledger, named, going, keys):
    """Return the answers and notes that go, though they are no reply, and tell of nothing that was named."""
    ids = {item.id for item in named} | ledger.requests
    said = {item.id for item in going if item.kind == "said"} | ledger.requests
    replies = [item for item in going if item.kind == "answer" and item.record.reply_to in said]
    sources = [item.whole for item in (*named, *going) if item.whole.kind == "said" or item in named]
    in_sources = keys.union(*(item.keys for item in (*sources, *replies)))
    shared = {ledger.statements[key].coincidence for key in keys}

    def is_selected(item):
        if item.id in ids or item.whole in replies:
            return True
        if item.whole.kind == "answer":
            sentences = filter(str.strip, item.text.split("."))
            return all(keys_in(each) & keys or coincidences_in(each) & shared for each in sentences)
        return item.keys & (in_sources if item.kind == "line" else keys)

    return [item for item in going if item.whole.kind != "said" and not is_selected(item)]


def said_elsewhere(ledger, going):
    """Return the facts that go though a message that states them stays."""
    facts = [item for item in going if item.kind == "fact"]
    duplicates = {id for each in facts if each.record.duplicate for id in (each.id, each.record.replaced_by)}

    def staying_keys(source):
        return source.shown_keys.difference(*(item.keys for item in going if item.whole is source))

    return [
        fact
        for fact in facts
        if fact.id not in duplicates
        if any(
            source.is_visible and staying_keys(source) & keys_in(fact.text)
            for source in ledger.known(fact.record.sources)
        )
    ]


def promised(ledger, named, wish, request):
    """Return the keys that the person can count on being gone."""
    if wish.spared or wish.coincidence:
        return set()
    if wish.key:  # a text takes nothing by its other words, such as the model's own word for it
        return set() if ledger.statements[wish.key].reworded else {wish.key}
    keys = {key for item in named if item.whole.kind in ("said", "fact") for key in item.keys}
    return {key for key in keys if _is_wholly_named(ledger, key, named, request)}


def _is_wholly_named(ledger, key, named, request):
    sayings = [each for each in ledger.holding(key, "said") if each.id not in request]
    facts = ledger.holding(key, "fact")
    if all(any(item.whole is each and key in item.keys for item in named) for each in sayings):
        return all(fact in named or fact.keys == {key} or _has_been_corrected(fact, key) for fact in facts)
    is_their_source = any(sayings[0].id in fact.record.sources for fact in facts)
    return len(sayings) == 1 and is_their_source and all(fact in named for fact in facts)


def _has_been_corrected(fact, key):
    return key not in keys_in(fact.text)


def _with_corrections(ledger, keys):
    return keys.union(*(fact.keys for key in keys for fact in ledger.holding(key, "fact")))


def _earlier_wordings(ledger, going):
    """Return the replaced questions that one which goes, or a part of which does, was asked in place of."""
    found, questions = [], [item.whole for item in going if item.whole.kind == "said"]
    while questions := ledger.known(each.record.replaces for each in questions):
        found += [each for each in questions if each.replaced_at < math.inf]
    return [item for item in going if item.whole in found]
