"""What a key without secrets must not see: all that would go if the secret notes were hidden.

What such a key writes is never compared with a secret that it was not shown, and changes no word's chance of
being left out. Either would tell it whether a guess is right.
"""

from collections.abc import Iterator, Sequence, Set
from dataclasses import replace

from omoide.accounts.users import Account
from omoide.forgetting.naming import Selection, Target
from omoide.forgetting.provenance import answers_following, answers_shown, ids_of, with_earlier_versions
from omoide.forgetting.repeats import runs_of_sentences
from omoide.forgetting.selection import select
from omoide.index.store import Index
from omoide.journal.facts import Fact
from omoide.journal.messages import Message
from omoide.journal.parts import Part, message_of, parts_among
from omoide.journal.summary import Line
from omoide.language.distinctive import Word, is_number, words_in_all, words_of
from omoide.memory.services import Services
from omoide.notes.secrecy import secret_ids, was_kept_from

_TURNS_BEFORE = 10


def screened(services: Services, account: Account) -> Services:
    """Return the services for work that is done for this account's key."""
    return services if account.rights.secrets else replace(services, screen=_secret_things)


def _secret_things(index: Index) -> set[str]:
    """Return the ids of the secret notes, the parts that they quote, and the sentences that repeat them.

    A file that came with such a part may show the secret, and so may its conversation's title.
    """
    if not (notes := tuple(sorted(secret_ids(index)))):
        return set()
    found = select(index, Target(ids=notes))
    ids = set(found.ids) - _possible_guesses(index, found)
    ids |= {part.id for part in _repeating(index, found, ids)}
    ids |= {id for fact in index.facts.secret() for id in _leading_up_to(index, fact)}
    conversations = {each.conversation for each in index.messages.headers(map(message_of, ids))}
    titles = (title.id for title in index.titles.of(conversations))
    return {*ids, *titles, *ids_of(index.messages.whole_files(parts_among(ids)))}


def _possible_guesses(index: Index, found: Selection) -> set[str]:
    """Return what was selected for its words, where a key without secrets may have chosen those."""
    repeats = {id for id, why in found.why.items() if why == "repeats"}
    theirs = [each for each in index.messages.as_stored(map(message_of, repeats)) if each.screened]
    exchanges = {id for answer in theirs for id in (answer.id, answer.reply_to)}
    lines = (line for line in index.lines.many(repeats) if not exchanges.isdisjoint(line.sources))
    return {id for id in repeats if message_of(id) in exchanges}.union(ids_of(lines), found.titles)


def _repeating(index: Index, found: Selection, ids: Set[str]) -> Iterator[Part]:
    """Yield the sentences that repeat a secret, however common its words have become."""
    facts, lines = index.facts.secret(), [line for line in index.lines.many(found.lines) if line.secret]
    words = {fact.id: _giveaways(with_earlier_versions(index, [fact])) for fact in facts}
    words |= {line.id: _giveaways([line]) for line in lines}
    said = {message_of(id) for id in ids if found.why[id] != "repeats"}
    linked = index.messages.headers(answers_shown(index, said, facts, lines) | answers_following(index, said))
    holding = index.occurrences.answers_holding(set[Word]().union(*words.values()), linked)
    # The index does not find an answer by its hidden parts.
    for answer in index.messages.as_stored({*holding, *index.hides.hidden_parts(ids_of(linked))} - ids):
        known = [fact.id for fact in facts if not was_kept_from(index, answer, fact)]
        known += [line.id for line in lines if not answer.screened or line.id in answer.shown]
        asked = words_in_all(each.content for each in index.messages.as_stored({answer.reply_to} - said))
        yield from _sentences_with(answer, set[Word]().union(*(words[id] for id in known)) - asked)


def _leading_up_to(index: Index, fact: Fact) -> Iterator[str]:
    """Yield what told a secret just before it was first noted, as by "Remember that": parts, and files."""
    words = _giveaways(with_earlier_versions(index, [fact]))
    for source in (each for each in index.messages.headers(fact.sources[:1]) if each.conversation):
        turns = index.messages.in_conversation(source.conversation)
        before = [turn.id for turn in turns if turn.entry < source.entry][-_TURNS_BEFORE:]
        said = index.messages.as_stored(before)
        files = [id for turn in said for id in turn.files]
        of_files = index.messages.as_stored(index.messages.with_files(files)) if files else []
        for message in [*said, *of_files]:
            parts = [part.id for part in _sentences_with(message, words)]
            yield from index.messages.with_files([message.id]) if parts and message.file_id else parts


def _giveaways(notes: Sequence[Fact | Line]) -> set[Word]:
    """Return the notes' numbers and codes; if they have none, all their words."""
    words = words_in_all(note.text for note in notes)
    return set(filter(is_number, words)) or words


def _sentences_with(message: Message, words: Set[Word]) -> Iterator[Part]:
    return runs_of_sentences(message, lambda sentence: not words.isdisjoint(words_of(sentence)))
