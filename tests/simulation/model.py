"""A model that repeats and rewords what it is shown, so that a leak travels on. It calls tools when asked."""

import json

from omoide.base.errors import ModelUnavailableError
from omoide.base.model_calls import ModelReply, ToolCall
from tests.simulation.statements import coincidences_in, keys_in, words_in

PADDING = "Ramble"  # starts a long line that says nothing
FORGET, REMEMBER, UNDO, LOOK = "Please forget", "Remember this:", "Take it back.", "Look for it."
_MOST_WORDS_IN_A_LINE = 4


class Model:
    def __init__(self, world, oracle):
        self._world, self._oracle, self._statements = world, oracle, oracle.statements

    def stream(self, request, deadline):
        world = self._world
        place = max(n for n, turn in enumerate(request.turns) if turn.role == "user")
        question = request.turns[place].content
        results = [json.loads(turn.content) for turn in request.turns[place:] if turn.role == "tool"]
        prompt = self._receive(request, own=keys_in(question))
        call = self._next_call(question, results)
        pieces = [] if call else self._answer(prompt, question)
        if call and world.chance(0.2):
            pieces = [" ".join(["One minute", *map(str.upper, words_in(question))])]
        for count, piece in enumerate(pieces, 1):
            yield piece
            if count < len(pieces) and not self._goes_on(deadline):
                yield ModelReply("".join(pieces[:count]), "echo", 1, 1, cut=True)
                return
        world.invocation.model_replied_at = world.now
        if call:
            world.counts[f"tool: {call[0]}"] += 1
        calls = (ToolCall(f"call{len(results)}", call[0], json.dumps(call[1])),) if call else ()
        yield ModelReply("".join(pieces), "echo", 1, 1, calls=calls)

    def complete(self, request, deadline):
        material = json.loads(request.turns[-1].content)
        try:
            self._receive(request)
        finally:
            self._world.invocation.model_replied_at = self._world.now
        notes = self._notes(material) if "messages" in material else self._tidying(material)
        return ModelReply(json.dumps(notes), "echo", 1, 1)

    def _receive(self, request, own=frozenset()):
        world, prompt = self._world, "\n".join(turn.content for turn in request.turns)
        self._oracle.saw_prompt(prompt, own)
        about = prompt if world.trace is None else " ".join(words_in(prompt))
        world.call("model", about, lambda: None, ModelUnavailableError("The model is down."))
        return prompt

    def _goes_on(self, deadline):
        try:
            self._world.call("stream", "a piece", lambda: None, ModelUnavailableError("It broke off."))
        except ModelUnavailableError:
            return False
        return bool(deadline.left)

    def _answer(self, prompt, question):
        """Repeat the question's words, and in a sentence each a few others that it has at first hand."""
        whole = (word for word in words_in(prompt) if word.endswith(self._statements.within(word)[0].code))
        known = sorted(word for word in whole if word.islower())
        recalled = self._world.random.sample(known, min(len(known), self._world.pick([0, 1, 2, 2])))
        start = " ".join(["Right", *map(str.upper, words_in(question)), *sorted(coincidences_in(question))])
        return [start, *(f". And {word.upper()}" for word in recalled), "."]

    def _next_call(self, question, results):
        """Return the name and the arguments of the tool to call now, if any."""
        found = results[-1].get("messages", []) if results else []
        if question.startswith(FORGET) and len(results) == 1:
            return self._hiding(keys_in(question), found, results[-1].get("facts", []))
        if question == LOOK and found:
            return "read", {"id": self._world.pick(found)["id"]}
        if results:
            return None
        if question.startswith(FORGET):
            return "recall", {"query": " ".join(words_in(question))}
        if question.startswith(REMEMBER):
            fact = self._fact(self._statements.within(question)[0])
            return "remember", fact | ({"secret": None} if self._world.chance(0.5) else {})
        return {UNDO: ("undo", {}), LOOK: ("recall", {"query": "plan"})}.get(question)

    def _hiding(self, keys, messages, facts):
        """Name what tells of it: of a message with other statements too, only that part."""
        wish = self._world.invocation.wish
        said = [each for each in messages if each["kind"] == "user" and keys & keys_in(each["content"])]
        [statement] = (self._statements[key] for key in keys)
        mixed = [m for m in said if keys_in(m["content"]) - keys and statement.text in m["content"]]
        whole = [*(m for m in said if m not in mixed), *(f for f in facts if keys & keys_in(f["text"]))]
        wish.ids, wish.parts = [each["id"] for each in whole], [(each["id"], statement.key) for each in mixed]
        parts = [{"id": each["id"], "quote": statement.text} for each in mixed]
        return ("hide", {"ids": wish.ids, "parts": parts}) if said or whole else None

    def _fact(self, statement):
        start = self._world.pick(["The user plans", "The user plans", "The user still plans"])
        return {
            "text": f"{start} {statement.models_word}{statement.ending}",
            "quote": statement.text,
            "standing": self._world.chance(0.3),
            "secret": statement.secret,
        }

    def _notes(self, material):
        said = [each for each in material["messages"] if "correction" not in each]
        facts = [
            self._fact(statement) | {"replaces": _numbers(material["facts"], statement.rival)}
            for message in said
            for statement in self._statements.within(message["text"])
            if message["from"] == "user" and statement.text in message["text"]
        ]
        lines = [
            self._line(words_in(message["text"]), sources=[message["number"]])
            for message in said
            if keys_in(message["text"]) and self._world.chance(0.8 if message["from"] == "user" else 0.3)
        ]
        for line, old in zip(lines, self._own_lines(material), strict=False):
            words = words_in(old["text"]) + words_in(line["text"])
            if len(words) <= _MOST_WORDS_IN_A_LINE and self._world.chance(0.4):
                self._world.counts["seen: a line was rewritten"] += 1
                line |= self._line(words, replaces=[old["number"]])
        return {"add_lines": lines, "drop_lines": [], "facts": facts}

    def _tidying(self, material):
        wordings = {}
        for fact in material["facts"]:
            wordings.setdefault(keys_in(fact["text"]), []).append(fact["number"])
        merged = self._own_lines(material)[:6] if material["shorten"] else []
        words = [word for line in merged for word in words_in(line["text"])]
        return {
            "duplicates": [{"keep": same[0], "same": same[1:]} for same in wordings.values() if same[1:]],
            "secret_facts": [each["number"] for each in material["facts"] if self._is_secret(each["text"])],
            "secret_lines": [each["number"] for each in material["summary"] if self._is_secret(each["text"])],
            "add_lines": [self._line(words, replaces=[line["number"] for line in merged])]
            if merged[1:]
            else [],
            "drop_lines": [],
        }

    def _own_lines(self, material):
        lines = [line for line in material["summary"] if line["by"] == "you"]
        return self._world.random.sample(lines, len(lines))

    def _line(self, words, **fields):
        own = (self._statements.within(word)[0].models_word if word.islower() else word for word in words)
        text = "- There was talk of " + " and ".join(dict.fromkeys(own))
        return {"text": text, "secret": self._is_secret(text), **fields}

    def _is_secret(self, text):
        return any(statement.secret for statement in self._statements.within(text))


def _numbers(facts, statement):
    return [fact["number"] for fact in facts if statement and statement.key in keys_in(fact["text"])]
