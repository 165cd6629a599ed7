"""What may go with the things that a person names, and what they can then count on.

Both go by the statements' words: what goes must tell of what was named, and a word must be gone once the
person has named every place where they put it.
"""

import math

from tests.simulation.statements import keys_in


def keys_told_of(ledger, named, going):
    """Return the keys in what was named, in its other wordings, and in the requests to forget it."""
    requests = [item for item in going if item.id in ledger.requests]
    keys = {key for item in (*named, *_earlier_wordings(going), *requests) for key in item.keys}
    return keys.union(*(fact.keys for key in keys for fact in ledger.holding(key, "fact")))


def not_selected(ledger, named, going, keys):
    """Return what goes though it was not named, is no reply or request, and holds none of the keys."""
    ids = {item.id for item in (*named, *_earlier_wordings(going))} | ledger.requests
    replies = [item for item in going if item.kind == "answer" and item.record.reply_to in ids]
    in_replies = {key for reply in replies for key in reply.keys}

    def is_selected(item):
        is_summary = item.kind == "line" or (item.kind == "said" and item.by_hand)
        return item.id in ids or item in replies or item.keys & (keys | in_replies if is_summary else keys)

    return [item for item in going if not is_selected(item)]


def said_elsewhere(ledger, going):
    """Return the facts that go though a message that states them stays. One with a code goes anywhere."""
    facts = [item for item in going if item.kind == "fact"]
    duplicates = {id for each in facts if each.record.duplicate for id in (each.id, each.record.replaced_by)}
    return [
        fact
        for fact in facts
        if fact.id not in duplicates and not any(ledger.statements[key].code for key in fact.keys)
        if any(
            source.is_visible and source not in going and source.keys & keys_in(fact.text)
            for source in ledger.known(fact.record.sources)
        )
    ]


def promised(ledger, named, wish, request):
    """Return the keys that the person can count on being gone."""
    if wish.key:
        # The model's own word for it stays in what the person has made of that by hand. And once their
        # message has been erased along with another fact, nothing holds their word any more.
        holders = ledger.holding(wish.key, "said", "fact")
        is_out_of_reach = any(item.by_hand for item in holders) or not ledger.holding(wish.key, "said")
        return set() if is_out_of_reach and holders and ledger.statements[wish.key].reworded else {wish.key}
    keys = {key for item in named if item.kind in ("said", "fact") for key in item.keys}
    return {
        key for key in keys if ledger.statements[key].code or _is_wholly_named(ledger, key, named, request)
    }


def _is_wholly_named(ledger, key, named, request):
    sayings = [each for each in ledger.holding(key, "said") if each.id not in request]
    facts = ledger.holding(key, "fact")
    if all(each in named for each in sayings):
        return all(fact in named or fact.keys == {key} or _has_been_corrected(fact, key) for fact in facts)
    return len(sayings) == 1 and bool(facts) and all(fact in named for fact in facts)


def _has_been_corrected(fact, key):
    return key not in keys_in(fact.text)


def _earlier_wordings(going):
    """Return the questions that had already been replaced, in the conversations of others that go."""
    said = [item for item in going if item.kind == "said"]
    return [
        item
        for item in said
        if item.replaced_at < math.inf
        if any(each is not item and each.record.conversation == item.record.conversation for each in said)
    ]
