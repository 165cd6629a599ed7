"""The `hide` tool: the model names things, and they go out of sight until that is undone."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import islice

from omoide.base.errors import InvalidInputError, NotFoundError, TooLargeError
from omoide.base.fields import Fields
from omoide.base.model_calls import Tool
from omoide.chat.commands import command_in
from omoide.chat.tools.definition import (
    Change,
    OverMcp,
    OwnTool,
    Result,
    ToolWork,
    extended,
    flag,
    number,
    schema,
    text,
    texts,
)
from omoide.chat.tools.phrases import BETWEEN, Phrase, listing, telling_secrets
from omoide.chat.tools.remember import remembered_in_reply
from omoide.forgetting.hiding import hide_id, hiding, undoing
from omoide.forgetting.maybe import maybe
from omoide.forgetting.naming import Selection, Target, named
from omoide.forgetting.previews import candidates_json, count_json
from omoide.forgetting.provenance import parts_quoted, with_only_scraps_of
from omoide.forgetting.selection import select
from omoide.index.store import Index
from omoide.journal import operations as op
from omoide.journal.entries import Memory
from omoide.journal.messages import Receipt
from omoide.journal.parts import message_of, parts_among, with_blanks
from omoide.language.terms import content_words
from omoide.language.whole_words import comparable, match
from omoide.memory.commits import change_notes, current
from omoide.memory.services import Services

MAX_NAMED = 100  # things that a model may name to hide, in one turn
HOW_TO_RESTORE = "The user can restore what is hidden on omoide's page, under Memory, or by `omoide restore`."
_LOOK_BACK = 400  # messages, for the last exchanges and for a quote
_MOST_BY_TEXT = 20  # which the model has not seen
_MOST_OFFERED = 15
_ABOUT_MAYBE = (
    'What is in "maybe" is still in your memory. Hide those that tell of the same thing, and no look-alike; '
    "if you are unsure, ask the user."
)
_ABOUT_THE_REST = (
    "A message that loses a part keeps all its other words, and their facts. You may not see it for the rest "
    "of this turn, but it is still in your memory."
)
_HIDDEN = Phrase("Hidden from memory: ", "記憶から隠しました：")
_NO_LONGER_HIDDEN = Phrase("No longer hidden: ", "隠すのを取り消しました：")
_IN_ALL = Phrase(" (in all, {})", "（全部で{}）")
_MORE_MAY_REMAIN = Phrase(". More may remain elsewhere", "。ほかにも残っているかもしれません")
_COUNTED = {  # one, and several
    "messages": (Phrase("1 message", "メッセージ1件"), Phrase("{} messages", "メッセージ{}件")),
    "files": (Phrase("1 file", "ファイル1件"), Phrase("{} files", "ファイル{}件")),
    "cut": (
        Phrase("part of 1 message", "メッセージ1件の一部"),
        Phrase("parts of {} messages", "メッセージ{}件の一部"),
    ),
    "facts": (Phrase("1 fact", "事実1件"), Phrase("{} facts", "事実{}件")),
    "lines": (Phrase("1 summary line", "要約1行"), Phrase("{} summary lines", "要約{}行")),
    "titles": (Phrase("1 title", "タイトル1件"), Phrase("{} titles", "タイトル{}件")),
}
_DESCRIPTION = (
    "Forget things, only when the user wants them out of your memory: not when they drop a subject or an "
    "option, or forgot something themselves. Name every message and fact that tells of it and no others; "
    "recall finds ids. A message goes whole, with its reply, so if it also says other things give only the "
    'words in "parts". The result lists what may remain.'
)


def _schema_with(message_id: str, *required: str) -> Tool:
    part = schema("", "", *required, id=text(message_id), quote=text("The exact words to forget."))
    return schema(
        "hide",
        _DESCRIPTION,
        ids=texts(f"Of messages and facts, at most {MAX_NAMED}."),
        parts={"type": "array", "items": part.parameters},
    )


def _hide_over_mcp(memory: Memory, given: Fields, _now: datetime, services: Services) -> Result:
    """Hide by id, quote or text. What went is only counted: its words must reach no model."""
    target, id = Target.parse(given), hide_id()
    if target.conversation:
        raise InvalidInputError('Give either "ids" and "parts", or "text".')
    if target.text and not _has_a_word(target.text):
        raise given.error("text", "must hold a word that says what to forget")
    result: Result = {}

    def decide(index: Index) -> list[op.Operation]:
        ids = _visibly_holding(index, target.text) if target.text else list(target.ids)
        for place, quote in enumerate(target.quotes):
            ids += _required(_visible_parts(index, [quote.id], quote.words), place)
        ids = _narrowest(ids)
        visible = index.visible(named(index, Target(ids=tuple(ids))).ids)
        _check_named(len(visible), _MOST_BY_TEXT if target.text else MAX_NAMED)
        # What is offered for a hidden thing would hint at its words.
        found = select(index, Target(ids=tuple(visible.intersection(ids)), found=bool(target.text)))
        result.update(_result(index, found, with_secrets=False))
        return hiding(index, found, id)

    change_notes(memory, decide, services)
    return result


class Hide(OwnTool):
    schema = extended(
        _schema_with("The message's. Leave out for one of this conversation.", "quote"),
        last_exchanges=number("How many of this conversation's last exchanges, before this message."),
        this_message=flag("This very message holds what to forget."),
    )
    over_mcp = OverMcp(
        extended(
            _schema_with("The message's.", "id", "quote"),
            f"It is hidden, not erased, and you cannot undo that. {HOW_TO_RESTORE}",
            text=text('In place of "ids": hides the few things that hold these whole words.'),
        ),
        _hide_over_mcp,
        {"destructiveHint": True, "idempotentHint": True},
    )
    is_safe_to_repeat = False
    receipt_openings = (_HIDDEN, _NO_LONGER_HIDDEN)

    def __init__(self, work: ToolWork) -> None:
        super().__init__(work)
        self._id = hide_id()
        self._named: list[str] = []
        self._was_given_words = False

    def run(self, given: Fields, room: int) -> Result:
        work, ids = self.work, list(given.texts("ids", 1000, 100))
        self._was_given_words |= given.has("parts")
        with current(work.memory, work.services) as index:
            visible = index.visible(ids)
            if unknown := [place for place, id in enumerate(ids) if id not in visible]:
                raise NotFoundError(f"ids[{unknown[0]}] names no message or fact. Find ids with recall.")
            for place, part in enumerate(given.objects("parts", MAX_NAMED)):
                id, quote = part.text("id", 100), part.text("quote", required=True)
                quoted = _visible_parts(index, [id], quote) if id else self._said_here(index, quote)
                ids += _required(quoted, place)
            ids += self.last_exchanges(index, given.integer("last_exchanges", 0, MAX_NAMED))
            ids = _narrowest(ids)
            if given.flag("this_message") and work.recorded:
                ids.append(work.asked.id)
            if not ids:
                raise InvalidInputError(
                    'That names nothing that is stored. Give "ids", "parts" or "last_exchanges".'
                )
            result = _result(index, self.add(index, ids), with_secrets=True)
        return result if work.recorded else result | {"undo": f"You cannot. {HOW_TO_RESTORE}"}

    def _said_here(self, index: Index, quote: str) -> list[str]:
        """Return this conversation's parts with these words: the person's, or else the answers'."""
        asked = self.work.asked
        turns = (
            index.messages.latest_turns(asked.conversation, _LOOK_BACK) if self.work.has_stored_turns else []
        )
        theirs = {turn.id for turn in turns if turn.role == "user"}
        answers = {turn.id for turn in turns} - theirs
        if parts := _visible_parts(index, theirs - {asked.id}, quote) or _visible_parts(
            index, answers, quote
        ):
            return parts
        return [asked.id] if _visible_parts(index, [asked.id], quote) else []  # the request goes whole

    def add(self, index: Index, ids: Sequence[str]) -> Selection:
        """Add these to what the answer hides, and return all that goes with them."""
        all_named = list(dict.fromkeys([*self._named, *ids]))
        _check_named(len(all_named))
        self._named = all_named
        found = self._selection(index)
        # The question goes as the request to forget, but unless it is named it may also state something new.
        request = {self.work.asked.id}.difference(all_named)
        # For the rest of this answer, the model does without a message that loses only a part.
        self.work.hidden = frozenset(map(message_of, found.ids)) - request
        return found.only(set(found.ids) - request)

    def _selection(self, index: Index) -> Selection:
        request = [self.work.asked.id] if self.work.recorded else []
        return select(index, Target(ids=tuple(self._named)), request)

    def last_exchanges(self, index: Index, count: int) -> list[str]:
        """Return the ids of the conversation's last questions before this one, passing over commands.

        With them come the facts that they had saved from earlier turns, as "Remember that" does.
        """
        if not (count and self.work.has_stored_turns):
            return []
        asked = self.work.asked
        after = asked.id if self.work.recorded else ""
        headers = index.messages.page(after, _LOOK_BACK, newest_first=True, conversation=asked.conversation)
        headers = [header for header in headers if header.id not in self.work.superseded]
        questions = (
            header.id for header in headers if header.role == "user" and not _is_command(index, header.id)
        )
        last = list(islice(questions, count))
        saved = index.facts.many(remembered_in_reply(index, last))
        return [*last, *(fact.id for fact in saved if set(last).isdisjoint(fact.sources))]

    def may_show_arguments(self, result: Result) -> bool:
        return not self._was_given_words

    @property
    def has_changes(self) -> bool:
        return bool(self._named)

    def cancel(self) -> bool:
        all_named, self._named, self.work.hidden = self._named, [], frozenset()
        return bool(all_named)

    def decide(self, index: Index, answer_id: str) -> Change:
        found = self._selection(index)  # again, for what has been drawn from the named things since the call
        question = self.work.asked.id
        if not self.work.recorded:
            operations = hiding(index, found, self._id)
        elif question in self._named:  # then an undo must bring it back, like any other message
            operations = hiding(index, replace(found, messages=found.messages | {answer_id}), self._id)
        else:
            operations = hiding(index, found, self._id, (question, answer_id))
        if not operations:
            return Change()
        receipt = Receipt(self._id, "hide", tuple(self._named), more_may_remain=bool(maybe(index, found)))
        return Change(tuple(operations), (receipt,))

    @staticmethod
    def receipt_text(index: Index, receipt: Receipt, japanese: bool) -> str:
        if not (counted := _counted(index, receipt, japanese)):
            opening = _NO_LONGER_HIDDEN if index.visible(receipt.items) else _HIDDEN
            return opening.said(japanese) + listing(index, receipt.items, japanese)
        quoted = listing(index, receipt.items, japanese, even_hidden=True)
        return (
            _HIDDEN.said(japanese)
            + quoted
            + _IN_ALL.said(japanese).format(counted)
            + _more(receipt, japanese)
        )

    @classmethod
    def receipt_speech(cls, index: Index, receipt: Receipt, japanese: bool) -> str:
        if not (counted := _counted(index, receipt, japanese)):
            return cls.receipt_text(index, receipt, japanese)
        return _HIDDEN.said(japanese) + counted + _more(receipt, japanese)

    @staticmethod
    def taking_back(index: Index, receipt: Receipt) -> list[op.Operation]:
        act = index.hides.act(receipt.id)
        return undoing(index, act) if act and act.ids else []


def receipt_of_act(index: Index, id: str) -> Receipt | None:
    """Return a receipt for the hide with that id, which need not have been asked for in a chat."""
    if not (act := index.hides.act(id)):
        return None
    questions = [header.id for header in index.messages.headers(act.ids) if header.role == "user"]
    return Receipt(id, "hide", tuple(questions) or act.ids)


def _narrowest(ids: list[str]) -> list[str]:
    """Return the ids without a message whose part is among them: a model may name it to say where that is."""
    cut = parts_among(ids)
    return [id for id in ids if id not in cut]


def _visibly_holding(index: Index, text: str) -> list[str]:
    """Return the ids of what shows this text. Matching what is hidden would tell if a guess is right."""
    ids = index.visible(named(index, Target(text)).ids)
    shown = {each.id: each.content for each in index.messages.many(ids)}
    gapped = index.hides.parts(shown)
    return [id for id in ids if id not in gapped or match(comparable(text), shown[id]) == "whole"]


def _visible_parts(index: Index, messages: Iterable[str], quote: str) -> list[str]:
    """Return the ids of their parts with these words. A model must not be able to guess at hidden ones."""
    stored = index.messages.as_stored(index.visible(messages))
    gaps = index.hides.parts(message.id for message in stored)
    shown = [replace(each, content=with_blanks(each.content, gaps.get(each.id, ()))) for each in stored]
    parts = [part for message in shown for part in parts_quoted(index, message, quote)]
    holding = {part.message for part in parts}
    by_chance = with_only_scraps_of([quote], [each for each in shown if each.id in holding])
    return [part.id for part in parts if part.message not in by_chance]


def _required(parts: list[str], place: int) -> list[str]:
    if not parts:
        raise NotFoundError(f"parts[{place}] is not in that message. Find it with recall, and copy it.")
    return parts


def _result(index: Index, found: Selection, *, with_secrets: bool) -> Result:
    """Return how much goes, and the likeliest of what may remain."""
    offered = maybe(index, found)
    visible = index.visible(candidate.id for candidate in offered)
    offered = [candidate for candidate in offered if candidate.id in visible]
    withheld = set() if with_secrets else telling_secrets(index, visible)
    cut, listed = parts_among(found.parts), list[Result]()
    for each in candidates_json(index, found, offered[:_MOST_OFFERED]):
        # Under "id", a message that has lost a part would be taken out of the result.
        name = "rest_of_id" if each["id"] in cut else "id"
        content = "(a secret)" if each["id"] in withheld else each["content"]
        listed.append({name: each["id"], "kind": each["kind"], "content": content, "why": each["why"]})
    result: Result = {"hidden": count_json(index, found.only(index.visible(found.ids))), "maybe": listed}
    if cut:
        result["kept"] = _ABOUT_THE_REST
    if offered:
        result |= {"maybe_count": len(offered), "note": _ABOUT_MAYBE}
    return result


def _counted(index: Index, receipt: Receipt, japanese: bool) -> str:
    """Return how many things of each kind a hide keeps out of sight, or "" if it no longer does any."""
    act = index.hides.act(receipt.id)
    found = Selection.of(index, act.ids if act else ())
    found = found.only(set(found.ids) - index.hides.replaced(found.ids))
    counts = count_json(index, found)
    counts |= {"cut": len(parts_among(found.parts)), "lines": len(found.lines), "titles": len(found.titles)}
    words = (
        (several if count > 1 else one).said(japanese).format(count)
        for kind, (one, several) in _COUNTED.items()
        if (count := counts.get(kind))
    )
    return BETWEEN.said(japanese).join(words)


def _more(receipt: Receipt, japanese: bool) -> str:
    return _MORE_MAY_REMAIN.said(japanese) if receipt.more_may_remain else ""


def _check_named(count: int, most: int = MAX_NAMED) -> None:
    if count > most:
        raise TooLargeError(
            f"At most {most} things can be hidden at once. The user can hide more by hand.",
            limit=most,
        )


def _is_command(index: Index, id: str) -> bool:
    return any(command_in(message.content) for message in index.messages.many([id]))


def _has_a_word(text: str) -> bool:
    """Return whether the text names something.

    One kanji can be a word; one letter, or "the", names nothing.
    """
    return any(len(word) > 1 or not word.isascii() for word in content_words(text))
