"""A chat in the terminal: its conversation, its slash commands, and showing an answer as it is written."""

import queue
import re
import secrets
import sys
import threading
from base64 import b64encode
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from omoide.base.errors import InvalidInputError, OmoideError
from omoide.base.model_calls import EFFORTS
from omoide.base.text import plain
from omoide.files.attaching import Attachment
from omoide.files.contents import check_size
from omoide.files.keeping import SENT_PIECE_BYTES
from omoide.journal.entries import DEFAULT_PERSONA
from omoide.journal.messages import MAX_FILE_BYTES, MAX_FILES
from omoide_clients.connection import Connection
from omoide_clients.terminal import inert, item_line, say, tell, waiting

HELP = '''\
/new          start a new conversation
/private      start one that is stored nowhere; /new leaves it
/list         list the latest conversations
/resume N     go on with one of them, by its number or its id
/retry        have the last answer written again
/edit TEXT    ask this in place of the last question
/model NAME   use this model from now on; with no name, list them. /retry then tries it
/effort LEVEL think this hard from now on: low, medium, high; with none, as usual
/persona NAME talk to this one, with its own memory; with no name, list them
/attach PATH  send a picture, a PDF or a text file with the next question
/sources      show what the last answer was shown
/quit         leave, as Ctrl-D does
"""           on a line of its own, starts and ends a message of several lines'''
_COMMAND = re.compile("/[a-zA-Z]+")
_LISTED = 20
_TURNS_SHOWN = 4


def new_name() -> str:
    return secrets.token_hex(6)


@dataclass
class Chat:
    omoide: Connection
    conversation: str = ""  # until the first answer, blank for this key's latest
    private_turns: list[dict[str, str]] | None = None  # only this process holds a private conversation
    choice: dict[str, str] = field(default_factory=dict)  # of `model` and `effort`
    _last: dict[str, Any] = field(default_factory=dict)  # the last question as it was sent
    _reply: dict[str, Any] = field(default_factory=dict)  # empty if that failed
    _listed: list[str] = field(default_factory=list)
    _attached: list[str] = field(default_factory=list)  # the paths of the next question's files

    def take(self, line: str) -> None:
        """Carry out a command, or else ask. A line such as "/etc/hosts, what is it?" is a question."""
        alone: dict[str, Callable[[], None]] = {
            "/new": self.start,
            "/private": self.start_private,
            "/list": self.show_list,
            "/retry": self.retry,
            "/sources": self.show_sources,
            "/help": lambda: tell(HELP),
        }
        with_argument: dict[str, Callable[[str], None]] = {
            "/resume": self.resume,
            "/edit": self.edit,
            "/attach": self.attach,
            "/model": self.choose_model,
            "/effort": self.choose_effort,
            "/persona": self.choose_persona,
        }
        word, *rest = line.split(maxsplit=1)
        if word.lower() in with_argument:
            with_argument[word.lower()]("".join(rest))
        elif word.lower() in alone and not rest:
            alone[word.lower()]()
        elif _COMMAND.fullmatch(word):
            raise InvalidInputError(
                "There is no such command. /help lists them. To send that, start with //."
            )
        else:
            self.ask(line[1:] if word[0] == "/" and _COMMAND.fullmatch(word[1:]) else line)

    def ask(self, text: str, **replacing: str | None) -> None:
        question: dict[str, Any] = {"text": text, "request_id": new_name()}
        if self._attached:
            question["files"] = [send_file(self.omoide, path) for path in self._attached]
        if self.private_turns is None:
            self._attached = []  # in a private conversation they are sent each time, as nothing keeps them
            self._send(question | {"conversation": self.conversation, **replacing})
        else:
            self._send(question | {"record": False, "history": list(self.private_turns)})

    def attach(self, typed: str) -> None:
        """Check a file now, and send it with the next question. A terminal quotes a path dropped on it."""
        if not typed:
            raise InvalidInputError("Give a file's path after /attach.")
        if len(self._attached) == MAX_FILES:
            raise InvalidInputError(f"A question can have {MAX_FILES} files.")
        path = typed if Path(typed).expanduser().exists() else re.sub(r"\\(.)", r"\1", typed.strip("'\""))
        name, data = _read_file(path)
        Attachment.checked(name, lambda: data)
        self._attached = [*self._attached, path]
        tell(f"{name} goes with your next question.")

    def _send(self, question: dict[str, Any]) -> None:
        self._last, self._reply = question, {}
        self._reply = reply = show_answer(self.omoide, question | self.choice)
        if self.private_turns is None:
            self.conversation = reply["conversation"]
        else:
            said = {"user": question["text"], "assistant": reply["answer"]}
            self.private_turns += [{"role": role, "content": text} for role, text in said.items() if text]
        if reply["stopped"]:
            raise KeyboardInterrupt

    def retry(self) -> None:
        if self._last and not self._reply:
            self._send(self._last)  # with the same request_id, so that the question is not stored twice
        else:
            self.edit(self._last.get("text", ""))

    def edit(self, text: str) -> None:
        if not self._last:
            raise InvalidInputError("Nothing has been asked here yet. /list and /resume find earlier talk.")
        if not text:
            raise InvalidInputError("Give the new question after /edit.")
        if self.private_turns is not None:
            self.private_turns = self._last["history"]
            self.ask(text)
        else:
            self.ask(text, **self._replacing())

    def _replacing(self) -> dict[str, str | None]:
        """Return the last question's id, and that of the last message seen, so that no later one is lost."""
        if self._last.get("replaces") and not self._reply.get("answer"):  # that try replaced nothing
            return {name: self._last[name] for name in ("replaces", "through")}
        question = self._reply.get("question_id") or self._unanswered()
        answer = self._reply.get("answer_id") if self._reply.get("answer") else None
        return {"replaces": question, "through": answer or question}

    def _unanswered(self) -> str | None:
        """Return the id of the last question, if it was stored although its answer failed."""
        page = self.omoide.call("GET", "/history", conversation=self.conversation, order="newest", limit=1)
        return next((each["id"] for each in page["messages"] if each["content"] == self._last["text"]), None)

    def choose_model(self, name: str) -> None:
        own = next((each.get("model") for each in self._personas() if self._is_in_use(each)), None)
        models = list(dict.fromkeys(filter(None, [own, *self.omoide.call("GET", "/account")["models"]])))
        if name and name not in models:
            raise InvalidInputError(f"There is no such model. Choose from: {', '.join(models)}.")
        if name:
            self.choice["model"] = name
        in_use = self.choice.get("model", "".join(models[:1]))
        tell("\n".join(f"{'*' if each == in_use else ' '} {each}" for each in models) or "None is listed.")

    def choose_effort(self, effort: str) -> None:
        if effort and effort not in EFFORTS:
            raise InvalidInputError(f"There is no such effort. Choose from: {', '.join(EFFORTS)}.")
        self.choice["effort"] = effort
        tell(f"Effort: {effort or 'as usual'}.")

    def choose_persona(self, name: str) -> None:
        if not name:
            tell(
                "\n".join(
                    f"{'*' if self._is_in_use(each) else ' '} {each['title']}" for each in self._personas()
                )
            )
            return
        self.omoide.call("GET", "/conversations", persona=name, limit=1)  # which refuses an unknown one
        self.omoide.persona = name
        self.choice.pop("model", None)  # it may have been the last persona's own
        tell(f"Talking to {name}.")
        (self.start if self.private_turns is None else self.start_private)()

    def _personas(self) -> list[dict[str, Any]]:
        return list(self.omoide.call("GET", "/personas")["personas"])

    def _is_in_use(self, persona: Mapping[str, Any]) -> bool:
        return plain(self.omoide.persona or DEFAULT_PERSONA) in (
            plain(persona["name"]),
            plain(persona["title"]),
        )

    def start(self) -> None:
        self._open(new_name())
        tell("New conversation.")

    def start_private(self) -> None:
        self._open("")
        self.private_turns = []
        tell("Private conversation: it can use your memory, and is stored nowhere. /new leaves it.")

    def show_list(self) -> None:
        found = self.omoide.call("GET", "/conversations", limit=_LISTED)["conversations"]
        self._listed = [each["id"] for each in found]
        for number, each in enumerate(found, 1):
            say(f"{number:2}  {each['at'][:10]}  {each['title']}")
        tell("/resume NUMBER goes on with one." if found else "There are no conversations yet.")

    def resume(self, which: str) -> None:
        if not which:
            return self.show_list()
        conversation = {str(number): id for number, id in enumerate(self._listed, 1)}.get(which, which)
        page = self.omoide.call(
            "GET", "/history", conversation=conversation, order="newest", limit=_TURNS_SHOWN
        )
        if not page["messages"]:
            raise InvalidInputError("There is no such conversation. /list shows them.")
        self._open(conversation)
        for message in reversed(page["messages"]):
            tell(f"> {message['content']}" if message["role"] == "user" else f"{message['content']}\n")
            if message["role"] == "user":
                self._last, self._reply = {"text": message["content"]}, {"question_id": message["id"]}
            else:
                self._reply |= {"answer_id": message["id"], "answer": message["content"]}
        return None

    def show_sources(self) -> None:
        tell("\n".join(map(item_line, self._reply.get("sources", []))) or "The last answer had no sources.")

    def _open(self, conversation: str) -> None:
        self.conversation, self.private_turns, self._last, self._reply = conversation, None, {}, {}
        self._attached = []


def send_file(omoide: Connection, path: str) -> dict[str, Any]:
    """Send a file ahead of its question, and return how the question names it."""
    name, data = _read_file(path)
    pieces = (data[start : start + SENT_PIECE_BYTES] for start in range(0, len(data), SENT_PIECE_BYTES))
    sent = (omoide.call("POST", "/files/pieces", data=b64encode(piece).decode()) for piece in pieces)
    return {"name": name, "pieces": [reply["piece"] for reply in sent]}


def _read_file(path: str) -> tuple[str, bytes]:
    try:
        with Path(path).expanduser().open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InvalidInputError(f"Cannot read {path}: {error.strerror}.") from None
    check_size(path, len(data))
    return Path(path).name, data


def show_answer(omoide: Connection, question: Mapping[str, Any]) -> dict[str, Any]:
    """Ask, print each piece as it comes, and return the whole reply, with `stopped` if Ctrl-C ended it.

    The stream is read in another thread, so that Ctrl-C cannot land in the middle of storing the answer.
    """
    events: queue.SimpleQueue[tuple[str, Any]] = queue.SimpleQueue()
    threading.Thread(target=_read, args=(omoide, question, events), daemon=True).start()
    printed = stopped = False
    with ExitStack() as spinner:
        spinner.enter_context(waiting())
        while True:
            try:
                name, data = events.get()
                spinner.close()
                if name != "text":
                    break
                print(inert(data["text"]), end="", flush=True)
                printed = True
            except KeyboardInterrupt:
                if stopped:  # a second one does not wait
                    raise
                stopped = True
                omoide.call("POST", "/ask/stop", request_id=question["request_id"])
    if printed:
        print("\n" if sys.stdout.isatty() else "", flush=True)
    if name == "failed":
        raise data
    _show_origin(data, is_chosen=bool(question.get("model")))
    if data["more"] and not stopped:
        tell("The answer was cut short. Ask for the rest.")
    return dict(data, stopped=stopped)


def _show_origin(reply: Mapping[str, Any], *, is_chosen: bool) -> None:
    """Show what was looked up, and which model wrote the answer. An older server tells of no look-ups."""
    for query in reply.get("queries", []):
        tell(f"Searched the web for: {query}")
    for link in reply.get("links", []):
        tell(f"  {link['title']}  {link['url']}")
    if reply["usage"]["model"] and (is_chosen or sys.stderr.isatty()):
        tell(f"({reply['usage']['model']})")


def _read(
    omoide: Connection, question: Mapping[str, Any], events: queue.SimpleQueue[tuple[str, Any]]
) -> None:
    last: tuple[str, Any] = ("failed", OmoideError("The answer broke off. Ask again."))
    try:
        for name, data in omoide.events("/ask/stream", timezone=omoide.timezone, **question):
            if name == "text":
                events.put((name, data))
            elif name == "done":
                last = (name, data)
    except Exception as error:
        last = ("failed", error)
    events.put(last)
