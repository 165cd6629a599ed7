// Asking. A question stays among its conversation's unsent ones until the server is known to have it.
import { call, events, Problem } from "../core/api.js";
import { changed } from "../core/changes.js";
import {
  amend,
  changeDraft,
  discard,
  draftAt,
  isWaiting,
  leaveToHistory,
  placeOf,
  PRIVATE,
} from "../core/drafts.js";
import { lookUpUnsent } from "../core/history.js";
import { go, href } from "../core/router.js";
import { state, update, updateSoon } from "../core/state.js";
import { toast } from "../parts/controls.js";
import { t } from "../words/words.js";
import { scrollToEnd } from "./scroll.js";

const STOP_MS = 4000; // how long the server has to end an answer, before the connection is dropped instead
const newId = () => [...crypto.getRandomValues(new Uint32Array(3))].map((part) => part.toString(36)).join("");

/** Ask in a conversation, or without one in a new one. `replaces` is the id of a question to take the place of. */
export function send(conversation, text, replaces) {
  keepAndSend(placeOf(conversation ?? newId()), { id: newId(), text, replaces });
}

/** Ask a stored question that has no answer. */
export function retry(place, { id, content }, { isLast }) {
  const failure = state.failures.get(id);
  const mayYetBeAnswered = failure && [undefined, "unreachable"].includes(failure.error.code);
  // Asking an earlier question again in its own place would take away all that followed it.
  if (!isLast) send(place.conversation, content);
  else if (mayYetBeAnswered) keepAndSend(place, { id: failure.requestId, text: content, storedAs: id });
  else send(place.conversation, content, id);
}

function keepAndSend(place, question) {
  changeDraft(place, ({ unsent }) => ({ unsent: [...unsent, question] }));
  if (place.conversation !== PRIVATE) go(href("chat", place.conversation), { replace: true });
  sendAgain(place, question);
}

/** The same id makes the server resume the question, or repeat its answer, instead of storing it twice. */
export function sendAgain(place, question) {
  state.receipts.delete(place.conversation);
  amend(place, question, { error: undefined, at: Date.now() });
  scrollToEnd();
  ask(place, question);
}

/** Wait for the answers that were asked for before a reload, or in another tab. */
export function resumeUnsent(place) {
  const isUnheard = (question) => isWaiting(question) && !state.answers.has(question.id);
  if (!document.hidden)
    draftAt(place)
      .unsent.filter(isUnheard)
      .forEach((question) => ask(place, question));
}

export async function stop(place, { id }) {
  const answer = state.answers.get(id);
  if (answer) answer.isStopped = true;
  setTimeout(() => answer?.connection.abort(), place.conversation === PRIVATE ? 0 : STOP_MS);
  await askToStop(place, id);
}

const askToStop = ({ user, persona }, id) => call("POST", "ask/stop", { persona, request_id: id }, { user });

async function ask(place, question) {
  const answer = { content: "", rendered: [], connection: new AbortController() };
  const { privateChat } = state;
  state.answers.set(question.id, answer);
  const error = await receive(place, question, answer).catch((thrown) => {
    const { code, reason, field, limit, status } = thrown;
    return answer.isStopped ? { code: "stopped" } : { code, reason, field, limit, status };
  });
  if (place.conversation !== PRIVATE) await finishStored(place, question, answer, error);
  else if (privateChat === state.privateChat) await finishPrivate(place, question, answer, error);
  state.answers.delete(question.id);
  update();
}

/** Fill `answer` in as it arrives. */
async function receive(place, question, answer) {
  const where =
    place.conversation === PRIVATE
      ? {
          record: false,
          history: privateTurnsBefore(question)
            .filter(({ content }) => content)
            .map(({ role, content }) => ({ role, content })),
        }
      : { conversation: place.conversation, replaces: question.replaces };
  const fields = {
    ...where,
    persona: place.persona,
    text: question.text,
    request_id: question.id,
    rendered: true,
  };
  for await (const [name, data] of events("ask/stream", fields, {
    signal: answer.connection.signal,
    user: place.user,
  })) {
    if (name === "error") throw new Problem(data.error);
    if (name === "start") {
      amend(place, question, { storedAs: data.question_id });
      // The server ignores a stop that overtook the question. If this one fails, the connection is dropped.
      if (answer.isStopped) askToStop(place, question.id).catch(() => {});
    }
    if (data.rendered) answer.rendered = [...answer.rendered.slice(0, data.keep ?? 0), ...data.rendered];
    answer.content += data.text ?? "";
    updateSoon();
    if (name === "done") {
      if (data.indexing)
        toast(t("The memory is being put in order, so this answer could not draw on all of it."));
      const { sources, receipts, more: cut } = data;
      Object.assign(answer, { sources, receipts, cut });
      if (!data.answer) throw new Problem({ code: "stopped" }); // before its first word
      return;
    }
  }
  throw new Problem({ code: "unreachable" });
}

/** Once the history has the question, it shows there, with its answer or with a way to ask again. */
async function finishStored(place, question, answer, error) {
  const hasFailed = error && !["exchange_forgotten", "replaced"].includes(error.reason);
  const storedAs = hasFailed && (await storedId(place, question));
  if (hasFailed && !storedAs) return amend(place, question, { error });
  await changed();
  if (place.personaId === state.persona?.id) state.receipts.set(place.conversation, answer.receipts);
  return leaveToHistory(place, { id: question.id, storedAs, error: hasFailed && error });
}

/** Return the question's id in the history, if it got there and the history can be read. */
const storedId = (place, { id }) =>
  lookUpUnsent(place).then(
    () => draftAt(place).unsent.find((each) => each.id === id)?.storedAs,
    () => undefined,
  );

function privateTurnsBefore({ replaces }) {
  const messages = state.privateChat.messages;
  return replaces
    ? messages.slice(
        0,
        messages.findIndex(({ id }) => id === replaces),
      )
    : messages;
}

async function finishPrivate(place, question, { content, rendered, sources, receipts, cut }, error) {
  const wasCutOff = content && ["stopped", "unreachable"].includes(error?.code);
  if (error && !wasCutOff) {
    amend(place, question, { error });
    return;
  }
  const at = new Date().toISOString();
  state.privateChat.messages = [
    ...privateTurnsBefore(question),
    { id: question.id, role: "user", content: question.text, at },
    {
      id: newId(),
      role: "assistant",
      content,
      rendered,
      sources,
      receipts,
      cut: Boolean(cut || wasCutOff),
      at,
    },
  ];
  discard(place, question);
  if (receipts?.length) await changed();
}
