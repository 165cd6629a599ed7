// @ts-nocheck
// Asking. A question stays in the outbox until the server is known to have it.
import { call, events, Problem } from "../core/api.js";
import { changed } from "../core/changes.js";
import {
  answerSoFar,
  answerTo,
  awaitAnswer,
  changeDraft,
  discard,
  draftAt,
  failureOf,
  isWaiting,
  keepReceipts,
  leaveToHistory,
  lookUpQuestion,
  noteBrokenOff,
  noteFailure,
  noteStored,
  placeOf,
  post,
  PRIVATE,
} from "../core/outbox.js";
import { go, href } from "../core/router.js";
import { loadSession } from "../core/session.js";
import { state, update, updateSoon } from "../core/state.js";
import { toast } from "../parts/controls.js";
import { explain } from "../words/errors.js";
import { t } from "../words/words.js";
import { sentPrivately } from "./attaching.js";
import { scrollToEnd } from "./scroll.js";

const STOP_MS = 4000; // how long the server has to end an answer, before the connection is dropped instead
const newId = () => [...crypto.getRandomValues(new Uint32Array(3))].map((part) => part.toString(36)).join("");

/** Ask in a conversation, or without one in a new one. `asked` has fields of POST /ask: `text`, and any others. */
export function send(conversation, asked) {
  const place = placeOf(conversation ?? newId());
  sendAndShow(place, { ...asked, id: newId() });
}

/** Return a question's fields of POST /ask, without what the outbox has noted on it. */
export const askedIn = ({ id, at, storedAs, error, isRepeat, ...asked }) => asked;

/** Ask a stored question again, in its own place. `through` is the last message that the person has seen. */
export function regenerate({ place, through }, question, fields) {
  send(place.conversation, {
    ...fields,
    text: question.content,
    replaces: question.id,
    through,
    isRepeat: true,
  });
}

/** Ask a stored question that has no answer. */
export function retry(thread, { id, content, files }) {
  const { place, isLast } = thread;
  const failure = failureOf(id);
  const mayYetBeAnswered = failure && [undefined, "unreachable"].includes(failure.error.code);
  // Asking an earlier question again in its own place would take away all that followed it.
  if (!isLast) send(place.conversation, { text: content, files });
  else if (mayYetBeAnswered) sendAndShow(place, { id: failure.requestId, text: content, storedAs: id });
  else regenerate(thread, { id, content });
}

function sendAndShow(place, question) {
  update({ notice: undefined });
  if (place.conversation !== PRIVATE) go(href("chat", place.conversation), { replace: true });
  sendAgain(place, question);
}

/** The same id makes the server resume the question, or repeat its answer, instead of storing it twice. */
export function sendAgain(place, question) {
  post(place, question);
  scrollToEnd();
  return ask(place, question);
}

/** Go on after a broken connection: get what the server has of the answer, then ask for any rest. */
export async function resume(place, question) {
  const { cut, isStopped } = await sendAgain(place, question);
  if (cut && !isStopped) sendAgain(place, { id: newId(), text: t("Please continue.") });
}

/** Wait for the answers that were asked for before a reload, or in another tab. */
export function resumeUnsent(place) {
  const isUnheard = (question) => isWaiting(question) && !answerTo(question.id);
  if (!document.hidden)
    draftAt(place)
      .unsent.filter(isUnheard)
      .forEach((question) => ask(place, question));
}

export async function stop(place, { id }) {
  const answer = answerTo(id);
  if (answer) answer.isStopped = true;
  setTimeout(() => answer?.connection.abort(), place.conversation === PRIVATE ? 0 : STOP_MS);
  await askToStop(place, id);
}

const askToStop = ({ user, persona }, id) => call("POST", "ask/stop", { persona, request_id: id }, { user });

const ask = (place, question) =>
  awaitAnswer(question.id, async (answer) => {
    const { privateChat } = state;
    const error = await receive(place, question, answer).catch((thrown) => {
      const { code, reason, field, limit, status } = thrown;
      return answer.isStopped ? { code: "stopped" } : { code, reason, field, limit, status };
    });
    if (["no_such_persona", "persona_erased"].includes(error?.reason)) await handBack(place, question);
    else if (error?.field === "files") backToDraft(place, question, error);
    else if (place.conversation !== PRIVATE) await finishStored(place, question, answer, error);
    else if (privateChat === state.privateChat) await finishPrivate(place, question, answer, error);
  });

/** Fill `answer` in as it arrives. */
async function receive(place, question, answer) {
  const where =
    place.conversation === PRIVATE
      ? {
          record: false,
          replaces: null,
          files: await sentPrivately(place, privateFilesFor(question)),
          through: null,
          history: privateTurnsBefore(question)
            .filter(({ content }) => content)
            .map(({ role, content }) => ({ role, content })),
        }
      : { conversation: place.conversation };
  const fields = {
    ...askedIn(question),
    ...where,
    persona: place.persona,
    request_id: question.id,
    rendered: true,
  };
  for await (const [name, data] of events("ask/stream", fields, {
    signal: answer.connection.signal,
    user: place.user,
  })) {
    if (name === "error") throw new Problem(data.error);
    if (name === "start") {
      noteStored(place, question.id, data.question_id);
      // The server ignores a stop that overtook the question. If this one fails, the connection is dropped.
      if (answer.isStopped) askToStop(place, question.id).catch(() => {});
    }
    if (data.rendered) answer.rendered = [...answer.rendered.slice(0, data.keep ?? 0), ...data.rendered];
    answer.content += data.text ?? "";
    updateSoon();
    if (name === "done") {
      if (data.indexing)
        toast(t("The memory is being put in order, so this answer could not draw on all of it."));
      const { sources, receipts, queries, links, more: cut } = data;
      Object.assign(answer, { sources, receipts, cut, origin: { queries, links, model: data.usage.model } });
      if (!data.answer) throw new Problem({ code: "stopped" }); // before its first word
      return;
    }
  }
  throw new Problem({ code: "unreachable" });
}

/** The persona has been deleted, and its drafts go with it. Keep the text where the tab turns to instead. */
async function handBack(place, { id, text, files = [] }) {
  discard(place, id);
  await loadSession();
  if (state.session.user !== place.user) return;
  const isPrivate = place.conversation === PRIVATE;
  changeDraft(placeOf(isPrivate ? PRIVATE : undefined), (draft) => ({
    text: [draft.text, text].filter(Boolean).join("\n\n"),
    files: [...draft.files, ...files],
  }));
  go(isPrivate ? "#private" : "#chat", { replace: true });
  const { title } = state.persona;
  update({
    notice: () =>
      t(
        "“{0}” has been deleted, so your message was not sent. It is in the box below, where it would go to “{1}”.",
        place.persona,
        title,
      ),
  });
}

/** One of its files was refused, so nothing was stored. The text waits for them to be attached again. */
function backToDraft(place, { id, text }, error) {
  discard(place, id);
  changeDraft(place, (draft) => ({ text: [draft.text, text].filter(Boolean).join("\n\n") }));
  toast(t("Not sent. {0}", explain(error)));
}

/** Once the history has the question, it shows there, with its answer or with a way to ask again. */
async function finishStored(place, question, answer, error) {
  const hasFailed = error && !["exchange_forgotten", "replaced"].includes(error.reason);
  if (error?.code === "unreachable") noteBrokenOff(question.id, answer);
  if (hasFailed && question.isRepeat && !answerSoFar(question.id))
    return giveUpRepeating(place, question, error);
  if (error?.reason === "conversation_changed") await changed();
  const storedAs = hasFailed && (await lookUpQuestion(place, question.id));
  if (hasFailed && !storedAs) return noteFailure(place, question.id, error);
  await changed();
  keepReceipts(place, answer.receipts);
  return leaveToHistory(place, { id: question.id, storedAs, error: hasFailed && error });
}

/** The history has the question already, and keeps the answer that it had. */
async function giveUpRepeating(place, { id }, error) {
  await changed();
  discard(place, id);
  toast(explain(error));
}

function privateTurnsBefore({ replaces }) {
  const messages = state.privateChat.messages;
  return replaces
    ? messages.slice(
        0,
        messages.findIndex(({ id }) => id === replaces),
      )
    : messages;
}

/** Return its own files, or those of the question that it replaces. */
const ownPrivateFiles = ({ files, replaces }) =>
  files ?? state.privateChat.messages.find(({ id }) => id === replaces)?.files;

/** The server keeps nothing of a private chat, so the latest files go with each follow-up. */
const privateFilesFor = (question) =>
  ownPrivateFiles(question) ?? privateTurnsBefore(question).findLast(({ files }) => files)?.files ?? [];

async function finishPrivate(place, question, { content, rendered, sources, receipts, cut, origin }, error) {
  const wasCutOff = content && ["stopped", "unreachable"].includes(error?.code);
  if (error && !wasCutOff) {
    noteFailure(place, question.id, error);
    return;
  }
  const at = new Date().toISOString();
  state.privateChat.messages = [
    ...privateTurnsBefore(question),
    { id: question.id, role: "user", content: question.text, files: ownPrivateFiles(question), at },
    {
      id: newId(),
      role: "assistant",
      content,
      rendered,
      sources,
      receipts,
      ...origin,
      cut: Boolean(cut || wasCutOff),
      at,
    },
  ];
  discard(place, question.id);
  if (receipts?.length) await changed();
}
