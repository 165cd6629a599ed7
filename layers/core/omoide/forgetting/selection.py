"""All that goes with what a hide or an erase names. Both select alike.

Only a name or a recorded link takes anything. What merely looks related is offered: see maybe.py.
"""

from collections.abc import Collection, Iterable, Set
from dataclasses import replace

from omoide.forgetting import provenance
from omoide.forgetting.naming import Selection, Target, Why, named
from omoide.forgetting.provenance import ids_of, parts_quoted
from omoide.forgetting.repeats import FirstUses, Repeats
from omoide.index.searching import Terms
from omoide.index.store import Index
from omoide.journal.facts import Fact
from omoide.journal.messages import Message
from omoide.journal.parts import Part, message_of, parts_among, with_blanks
from omoide.journal.summary import Line
from omoide.language.distinctive import words_in_all, words_of
from omoide.language.stretches import has_words
from omoide.notes.sources import is_typed, lines_drawn_from, wordings_left_without_source

_MOST_FILE_PARTS = 50  # whose words are looked for in later answers; more than a prompt holds


def select(index: Index, target: Target, request: Collection[str] = ()) -> Selection:
    """Return what the target names, and all that goes with it. `request` is the message that asks."""
    return _Selector(index, named(index, target)).select(request)


class _Selector:
    """Follows the recorded links from what is named, one hop and no further."""

    def __init__(self, index: Index, named: Selection) -> None:
        self._index, self._named = index, named
        spared_files = _files_among(index, named.target.spared)
        self._spared = named.target.spared.union(index.messages.with_files(spared_files))
        self._why: dict[str, Why] = {}
        self._doubtful = dict(named.doubtful)
        self._messages: set[str] = set()
        self._parts: dict[str, list[Part]] = {}  # by their message
        self._facts: dict[str, Fact] = {}
        self._lines: dict[str, Line] = {}
        # The things whose words are to be forgotten. Not those that a text found: it takes only itself.
        self._subject = {id for id, why in named.why.items() if why == "named"} - self._spared

    def select(self, request: Collection[str]) -> Selection:
        index, named = self._index, self._named
        self._take_messages(named.messages, "named")
        self._take(named.titles, "named")
        self._take_lines(index.lines.many(named.lines), "named")
        self._take_typed_copies()
        self._take_named_parts()
        named_whole = named.messages.union(parts_among(named.parts)) & self._messages
        for fact in index.facts.as_stored(named.facts):
            self._take_fact_with_sources(fact)
        wordings = self._take_earlier_wordings()
        acts = index.hides.acts_hiding([*named.ids, *self._hidden_parts_that_go()])
        self._take_messages([*request, *(id for act in acts for id in act.request)], "request")
        self._take_replies(self._messages)
        self._take_files()
        corrected = self._take_facts_said_only_in(named_whole | (wordings & self._messages))
        self._take_replies(self._take_messages(provenance.undone_requests(index, self._why), "request"))
        self._take_lines(lines_drawn_from(index, self._messages.union(self._parts)), "drawn_from")
        texts = self._texts(corrected)
        repeats = self._take_repeats(texts, corrected, wordings - self._messages) if texts else None
        self._take_typed_copies()
        self._take_titles(repeats)
        self._offer_questions()
        why = {id: why for id, why in self._why.items() if not _is_part_of_any(id, self._messages)}
        found = Selection.of(index, why)
        hints = frozenset(repeats.hints if repeats else ())
        return replace(found, why=why, target=named.target, texts=texts, doubtful=self._doubtful, hints=hints)

    def _take(self, ids: Iterable[str], why: Why) -> set[str]:
        """Record why these go, unless they are spared, and return those that do."""
        going = {id for id in ids if id not in self._spared and message_of(id) not in self._spared}
        for id in going:
            self._why.setdefault(id, self._named.why.get(id, why))
        return going

    def _take_messages(self, ids: Iterable[str], why: Why) -> set[str]:
        going = self._take(ids, why)
        self._messages |= going
        return going

    def _take_replies(self, questions: Iterable[str]) -> None:
        self._take_messages(ids_of(self._index.messages.replies_to(questions)), "reply")

    def _take_files(self) -> None:
        """Take each file whole, as its bytes hold every word; also the answer to it, and replaced copies."""
        index = self._index
        going = index.messages.whole_files(self._messages | _files_among(index, self._parts))
        if not (going := [each for each in going if each.id not in self._spared]):
            return
        files = _only_files(index, ids_of(going))
        replaced = _only_files(index, _files_among(index, index.hides.all_replaced()))
        copies = [each for each in replaced if any(each.sha256 == file.sha256 for file in files)]
        self._take_messages(ids_of(going), "drawn_from")
        self._take_messages(index.messages.with_files(ids_of(copies)), "earlier_wording")
        self._take_replies(file.reply_to for file in [*files, *copies] if file.reply_to)

    def _take_lines(self, lines: Collection[Line], why: Why) -> None:
        going = self._take(ids_of(lines), why)
        self._lines |= {line.id: line for line in lines if line.id in going}

    def _take_parts(self, message: Message, parts: Iterable[Part], why: Why) -> list[Part]:
        """Take parts of a message, or all of it if they leave nothing. Return those that are not spared."""
        going = [part for part in parts if self._take([part.id], why)]
        if going:
            self._parts.setdefault(message.id, []).extend(going)
            files = self._index.visible(message.files)
            self._doubtful |= dict.fromkeys(files, "attached")
            if not (files or has_words(self._rest_of(message))):
                self._take_messages([message.id], why)
        return going

    def _hidden_parts_that_go(self) -> list[str]:
        hidden = self._index.hides.hidden_parts(self._messages.union(self._parts))
        return [
            part.id
            for id, parts in hidden.items()
            for part in parts
            if id in self._messages or part.overlaps(self._parts[id])
        ]

    def _rest_of(self, message: Message) -> str:
        return with_blanks(message.content, self._parts[message.id])

    def _take_facts(self, facts: Iterable[Fact], why: Why) -> list[Fact]:
        """Take facts with their other wordings, and return those that were not going yet."""
        found: list[Fact] = []
        while facts := [each for each in facts if each.id not in self._facts and self._take([each.id], why)]:
            self._facts |= {fact.id: fact for fact in facts}
            found += facts
            earlier = [fact for fact in self._index.facts.ended_by(ids_of(facts)) if fact.duplicate]
            facts = earlier + self._index.facts.as_stored(
                each.replaced_by for each in facts if each.duplicate
            )
            why = "version"
        return found

    def _take_named_parts(self) -> None:
        parts = parts_among(self._named.parts)
        for message in self._index.messages.as_stored(parts):
            why = self._named.why[parts[message.id][0].id]
            if not (going := self._take_parts(message, parts[message.id], why)):
                continue
            for fact in self._index.facts.as_stored(ids_of(self._index.facts.drawn_from([message.id]))):
                if not provenance.is_drawn_from_parts(self._index, fact, message, going):
                    continue
                if message.origin != "note" and is_typed(self._index, fact):
                    self._doubtful[fact.id] = "same_source"
                else:
                    self._take_facts([fact], "drawn_from")

    def _take_fact_with_sources(self, fact: Fact) -> None:
        """Take a fact, and what it quotes of each source. If a text found it, those are only offered."""
        index, is_subject = self._index, fact.id in self._subject
        if fact.id in self._spared:
            return
        same = [fact, *self._take_facts([fact], "named")]
        sources = index.messages.as_stored(source for each in same for source in each.sources)
        self._take_messages((source.id for source in sources if source.origin == "note"), "source")
        said = [source for source in sources if source.id not in self._messages]
        if not is_subject:
            self._doubtful |= dict.fromkeys(ids_of(said), "source")
            return
        self._subject |= ids_of(same)
        versions = provenance.with_earlier_versions(index, same)
        its_words = words_in_all(text for each in versions for text in (each.text, each.quote))
        quotes = {each.quote for each in versions if each.quote}
        by_chance = provenance.with_only_scraps_of(quotes, sources)
        self._doubtful |= dict.fromkeys(by_chance, "source")
        for source in (each for each in said if each.id not in by_chance):
            parts = [part for quote in quotes for part in parts_quoted(index, source, quote)]
            others = self._other_facts_from(source, parts, words_in_all(each.text for each in versions))
            if not parts:
                parts = provenance.sentences_about(
                    source, its_words, words_in_all(each.text for each in others)
                )
                self._doubtful[source.id] = "source"
            self._subject.update(part.id for part in self._take_parts(source, parts, "source"))
            for other in others:
                if source.id in self._messages or provenance.quotes_any(index, other, source, parts):
                    self._doubtful[other.id] = "same_source"

    def _other_facts_from(self, source: Message, going: list[Part], going_words: Set[Terms]) -> list[Fact]:
        """Return a source's facts that stay.

        One with the very same words is another wording, unless it quotes another part of the source.
        """
        drawn = ids_of(self._index.facts.drawn_from([source.id])) - self._named.facts
        for fact in self._index.facts.as_stored(drawn):
            its_words = words_of(fact.text)
            its_parts = parts_quoted(self._index, source, fact.quote)
            is_said_apart = going and its_parts and not any(part.overlaps(going) for part in its_parts)
            if its_words and its_words == going_words and not is_said_apart:
                self._subject |= ids_of(self._take_facts([fact], "version"))
        return self._index.facts.as_stored(drawn.difference(self._facts))

    def _take_earlier_wordings(self) -> set[str]:
        """Take, whole or in part, what the going questions said before an edit. Return those wordings."""
        index, found = self._index, set[str]()
        for question, wordings in provenance.replaced_by(index, self._messages.union(self._parts)):
            its_words = words_of(question.content)
            for wording in wordings:
                if wording.content != question.content and its_words.isdisjoint(words_of(wording.content)):
                    self._doubtful[wording.id] = "earlier_wording"  # it may have been another question
                    continue
                found.add(wording.id)
                if question.id in self._messages:
                    self._take_messages([wording.id], "earlier_wording")
                    continue
                for part in self._parts[question.id]:
                    same = parts_quoted(index, wording, part.words_in(question.content))
                    self._take_parts(wording, same, "earlier_wording")
        return found

    def _take_facts_said_only_in(self, messages: Set[str]) -> list[Fact]:
        """Take what was drawn from these messages, unless it was also said somewhere that stays.

        Return the earlier versions that they gave to facts which stay, having been corrected since.
        """
        corrected = []
        for fact in (each for each in self._index.facts.drawn_from(messages) if not each.duplicate):
            unsaid = wordings_left_without_source(self._index, fact, messages, self._messages)
            if self._index.facts.wordings(fact.id)[-1] in unsaid:  # what it says now
                self._take_facts([fact], "drawn_from")
            else:
                corrected += [wording.versions[-1] for wording in unsaid]
        return corrected

    def _take_typed_copies(self) -> None:
        """Take the messages that keep the person's wordings of the going lines, which recall could quote."""
        index = self._index
        sources = (id for line in self._lines.values() if line.author == "person" for id in line.sources)
        notes = {header.id for header in index.messages.headers(sources) if header.origin == "note"}
        of_facts = (source for fact in index.facts.drawn_from(notes) for source in fact.sources)
        self._take_messages(notes.difference(of_facts, self._parts), "source")

    def _texts(self, corrected: Iterable[Fact]) -> tuple[str, ...]:
        """Return the words of the subject, and of the notes that say it in other words."""
        index, subject = self._index, self._subject
        parts = parts_among(subject)
        # Answers are about much else, so their words count only if nothing but answers is named.
        answers = {header.id for header in index.messages.headers(subject) if header.role == "assistant"}
        whole = set(ids_of(index.messages.headers(subject - answers or answers)))
        whole |= self._messages.intersection(parts)
        of_files = [each.id for each in index.messages.whole_files(whole) if each.id in self._messages]
        texts = [each.content for each in index.messages.as_stored([*whole, *of_files[:_MOST_FILE_PARTS]])]
        texts += [part.words_in(m.content) for m in index.messages.as_stored(parts) for part in parts[m.id]]
        said = whole.union(parts)
        facts = [f for f in self._facts.values() if f.id in subject or not said.isdisjoint(f.sources)]
        versions = provenance.with_earlier_versions(index, facts)
        versions += [version for version in corrected if not said.isdisjoint(version.sources)]
        texts += [text for version in versions for text in (version.text, version.quote)]
        for line in self._lines.values():
            if line.id in subject or (line.sources and whole.issuperset(line.sources) and not line.untraced):
                texts.append(line.text)
        return tuple(dict.fromkeys(filter(None, texts)))

    def _take_repeats(self, texts: Iterable[str], corrected: list[Fact], wordings: Set[str]) -> Repeats:
        """Take the sentences that repeat a rare word, in the answers that were shown it or followed it."""
        index = self._index
        said, facts = self._messages.union(self._parts, wordings), [*self._facts.values(), *corrected]
        shown = provenance.answers_shown(index, said, facts, self._lines.values())
        linked = index.messages.headers((shown | provenance.answers_following(index, said)) - self._messages)
        repeats = Repeats(index, texts, said | ids_of(linked), self._staying_beside())
        # The index does not find an answer by its hidden parts.
        holding = index.occurrences.answers_holding(repeats.words | repeats.short_numbers, linked)
        for id in index.occurrences.answers_holding(repeats.hints, linked):
            self._doubtful.setdefault(id, "shares_words")
        answers = index.messages.as_stored({*holding, *index.hides.hidden_parts(ids_of(linked)), *wordings})
        asked = {answer.reply_to for answer in answers} - said
        questions = {each.id: each.content for each in index.messages.many(index.visible(asked))}
        first_uses = FirstUses(index, said, repeats.words)
        followers = {header.id: header for header in linked if header.id not in shown}
        touched = set()
        for answer in answers:
            turn, question = followers.get(answer.id), questions.get(answer.reply_to, "")
            unseen = first_uses.not_before(turn, words_of(answer.content)) if turn else set()
            if self._take_parts(answer, repeats.parts_of(answer, question, unseen), "repeats"):
                touched |= {answer.id, answer.reply_to}
        by_model = (line for line in index.lines.everything() if line.author == "model")
        may_tell = (line for line in by_model if line.untraced or not touched.isdisjoint(line.sources))
        self._take_lines([line for line in may_tell if repeats.is_in(line.text)], "repeats")
        return repeats

    def _staying_beside(self) -> list[str]:
        """Return the rest of each message that loses a part, and the other facts from a going quote."""
        index = self._index
        rests = map(self._rest_of, index.messages.as_stored(self._parts.keys() - self._messages))
        others = {id for id, why in self._doubtful.items() if why == "same_source"}.difference(self._facts)
        return [*rests, *(fact.text for fact in index.facts.as_stored(others))]

    def _offer_questions(self) -> None:
        """A named answer does not take its question, though that often says the same in other words."""
        named = self._index.messages.headers(map(message_of, self._subject))
        for answer in named:
            if answer.role == "assistant" and answer.reply_to:
                self._doubtful.setdefault(answer.reply_to, "question")

    def _take_titles(self, repeats: Repeats | None) -> None:
        """Take a title with the last of its conversation's messages, or if it repeats a rare word."""
        index = self._index
        touched = index.messages.headers(self._messages.union(self._parts))
        for title in index.titles.of({header.conversation for header in touched}):
            others = ids_of(index.messages.in_conversation(title.conversation)) - self._messages
            if not index.visible(others) or (repeats and repeats.is_in(title.text)):
                self._take([title.id], "title")


def _files_among(index: Index, ids: Iterable[str]) -> set[str]:
    """Return the ids that name a file, or a part of one's text."""
    return {each.id for each in index.messages.headers(ids) if each.role == "file"}


def _only_files(index: Index, ids: Set[str]) -> list[Message]:
    """Return the files among the messages of whole files, without reading their text."""
    return index.messages.many(each.id for each in index.messages.headers(ids) if each.reply_to not in ids)


def _is_part_of_any(id: str, messages: Set[str]) -> bool:
    return id not in messages and message_of(id) in messages
