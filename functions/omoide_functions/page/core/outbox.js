// All that a person has written and the server's history does not show yet. Only this file changes it.
//
//   draft --post--> waiting --noteStored--> stored --leaveToHistory--> gone from here
//                      \--noteFailure--> not sent --post--> waiting
//
// Drafts and their unsent questions are kept on the device, through a reload or a sign-in that expired.
// A private chat's stay in the tab, as do the answers that are arriving.
import { call } from "./api.js";
import { state, update } from "./state.js";

/**
 * @typedef {{ user: string, persona: string, personaId: string, conversation?: string | symbol }} Place
 * @typedef {{ code?: string, reason?: string, field?: string, limit?: number, status?: number }} Failure
 * @typedef {{ text: string, replaces?: string, [field: string]: unknown }} Asked  fields of POST /ask
 * @typedef {Asked & { id: string, at?: number, storedAs?: string, error?: Failure }} Question
 * @typedef {{ name: string, pieces?: string[], blob?: Blob }} Attached  a private chat keeps the `blob`
 * @typedef {{ text: string, files: Attached[], unsent: Question[] }} Draft
 * @typedef {{ content: string, rendered: unknown[], connection: AbortController, isStopped?: boolean }} Answer
 * @typedef {{ id: string, text: string, undoable: boolean }} Receipt
 */

export const PRIVATE = Symbol("private chat");
const PREFIX = "draft ";
const LONGEST_ANSWER_MS = 5 * 60_000;
const CLOCK_ERROR_MS = 60_000; // between this device and the server
const SHORTEST_TO_CUT = 12; // hiding a message that says "yes" must not take that word out of every draft
/** @type {Draft} */
const NOTHING = { text: "", files: [], unsent: [] };

let privateDraft = NOTHING;
/** @type {Map<string, Answer>} by request id */
const arriving = new Map();
/** @type {Map<string, { requestId: string, error: Failure }>} by the id of a stored question with no answer */
const failures = new Map();
/** @type {Map<string, unknown[]>} what had arrived of each answer whose connection broke, by request id */
const brokenOff = new Map();
/** @type {Map<Place["conversation"], Receipt[]>} of each conversation's last answer */
const lastReceipts = new Map();

// Drafts

/**
 * Return whose draft this is. A persona that is made again has a new id, so it inherits nothing.
 * @param {Place["conversation"]} conversation
 * @returns {Place}
 */
export const placeOf = (conversation) => ({
  user: state.session.user,
  persona: state.persona.name,
  personaId: state.persona.id,
  conversation,
});

/** @param {Place} place */
const keyOf = ({ user, persona, personaId, conversation }) =>
  PREFIX + JSON.stringify({ user, persona, personaId, conversation });

/** @param {string} key */
const kept = (key) => JSON.parse(localStorage.getItem(key) ?? "null");

/** @type {(place: Place) => Draft} */
export const draftAt = (place) =>
  place.conversation === PRIVATE ? privateDraft : (kept(keyOf(place)) ?? NOTHING);

/**
 * @param {Place} place
 * @param {(draft: Draft) => Partial<Draft>} change  returns the fields that differ
 */
export function changeDraft(place, change) {
  const draft = { ...draftAt(place), ...change(draftAt(place)) };
  const isEmpty = !draft.text && !draft.files.length && !draft.unsent.length;
  if (place.conversation === PRIVATE) privateDraft = draft;
  else if (isEmpty) localStorage.removeItem(keyOf(place));
  else localStorage.setItem(keyOf(place), JSON.stringify(draft));
  update();
}

/** @param {Place} place */
export const dropDraft = (place) => changeDraft(place, () => NOTHING);

/** @returns {Place[]} */
export const allPlaces = () =>
  Object.keys(localStorage)
    .filter((key) => key.startsWith(PREFIX))
    .map((key) => JSON.parse(key.slice(PREFIX.length)));

export const placesOfPersona = () =>
  allPlaces().filter(({ user, personaId }) => user === state.session.user && personaId === state.persona.id);

/** Drop what only this tab holds, when it turns to another memory. */
export function leaveOutbox() {
  privateDraft = NOTHING;
  failures.clear();
  dropAnswerTexts();
}

// Questions

/**
 * Whether an answer to it may be on its way, to this tab or another.
 * @param {Question} question
 */
export const isWaiting = ({ error, at = 0 }) => !error && Date.now() - at < LONGEST_ANSWER_MS;

/** @type {(place: Place, id: string, fields: Partial<Question>) => void} */
const amend = (place, id, fields) =>
  changeDraft(place, ({ unsent }) => ({
    unsent: unsent.map((each) => (each.id === id ? { ...each, ...fields } : each)),
  }));

/**
 * Note that a question is about to be sent, for the first time or again.
 * @param {Place} place
 * @param {Question} question
 */
export function post(place, question) {
  const posted = { ...question, error: undefined, at: Date.now() };
  const isNew = !draftAt(place).unsent.some(({ id }) => id === question.id);
  if (isNew) changeDraft(place, ({ unsent }) => ({ unsent: [...unsent, posted] }));
  else amend(place, question.id, posted);
  lastReceipts.delete(place.conversation);
}

/** @type {(place: Place, id: string, storedAs: string) => void} */
export const noteStored = (place, id, storedAs) => amend(place, id, { storedAs });

/** @type {(place: Place, id: string, error: Failure) => void} */
export function noteFailure(place, id, error) {
  const { storedAs } = draftAt(place).unsent.find((each) => each.id === id) ?? {};
  if (storedAs) failures.set(storedAs, { requestId: id, error }); // the history on screen may show it already
  amend(place, id, { error });
}

/** @type {(place: Place, id: string) => void} */
export const discard = (place, id) =>
  changeDraft(place, ({ unsent }) => ({ unsent: unsent.filter((each) => each.id !== id) }));

/**
 * Drop a question that is stored. If it got no answer, the tab still knows why.
 * @param {Place} place
 * @param {Pick<Question, "id" | "storedAs" | "error">} question
 */
export function leaveToHistory(place, { id, storedAs, error }) {
  if (error && storedAs) failures.set(storedAs, { requestId: id, error });
  discard(place, id);
}

/** @param {string} messageId */
export const failureOf = (messageId) => failures.get(messageId);

// Answers

/** @param {string} id */
export const answerTo = (id) => arriving.get(id);

export const isAnswering = () => arriving.size > 0;

/**
 * Hold an answer for as long as `receive` takes to fill it in.
 * @param {string} id
 * @param {(answer: Answer) => Promise<unknown>} receive
 */
export async function awaitAnswer(id, receive) {
  const answer = { content: "", rendered: [], connection: new AbortController() };
  arriving.set(id, answer);
  await receive(answer);
  arriving.delete(id);
  update();
  return answer;
}

/** @type {(id: string, answer: Answer) => void} */
export function noteBrokenOff(id, { rendered }) {
  if (rendered.length) brokenOff.set(id, rendered);
}

/**
 * Return the rendering of what has arrived of an answer, now or before its connection broke.
 * @param {string} id
 */
export function answerSoFar(id) {
  const rendered = arriving.get(id)?.rendered;
  return rendered?.length ? rendered : brokenOff.get(id);
}

export const hangUp = () => arriving.forEach(({ connection }) => connection.abort());

/**
 * A request to forget leaves the history with its reply, so the tab keeps that reply's receipts.
 * @param {Place} place
 * @param {Receipt[]} [receipts]
 */
export function keepReceipts(place, receipts = []) {
  if (place.personaId === state.persona?.id) lastReceipts.set(place.conversation, receipts);
}

/** @param {Place} place */
export const receiptsAt = (place) => lastReceipts.get(place.conversation) ?? [];

// Learning what the server has

/**
 * Return the request ids of the questions that may or may not have been stored.
 * @param {Place} place
 */
const inDoubtAt = (place) =>
  draftAt(place)
    .unsent.filter(({ storedAs }) => !storedAs)
    .map(({ id }) => id);

/**
 * Return a page of the history. Each unsent question that is on it has its `storedAs` by then.
 * @param {Place} place
 * @param {object} fields
 * @returns {Promise<object>}
 */
export async function fetchHistory(place, fields) {
  const { user, persona, conversation } = place;
  const asked = inDoubtAt(place);
  const page = await call(
    "GET",
    "history",
    { ...fields, persona, conversation, request_ids: asked.join(",") || null },
    { user },
  );
  const wasAnotherSent = inDoubtAt(place).some((id) => !asked.includes(id));
  if (wasAnotherSent) return fetchHistory(place, fields); // it may have overtaken this request
  for (const [id, storedAs] of Object.entries(page.question_ids ?? {})) noteStored(place, id, storedAs);
  dropStoredQuestions(place);
  return page;
}

/**
 * Return the question's id in the history, if it got there and the history can be read.
 * @param {Place} place
 * @param {string} id
 */
export const lookUpQuestion = (place, id) =>
  fetchHistory(place, { limit: 1 }).then(
    () => draftAt(place).unsent.find((each) => each.id === id)?.storedAs,
    () => undefined,
  );

/**
 * Drop the questions that got no answer, but were stored. The history has them, unless they were erased.
 * @param {Place} place
 */
function dropStoredQuestions(place) {
  for (const question of draftAt(place).unsent.filter((each) => each.storedAs && !isWaiting(each)))
    leaveToHistory(place, question);
}

// Following a hide or an erase

/**
 * Take out what the memory has lost since this device last looked, which may have been days ago.
 * @param {{ forgotten: number, wiped: number }} changes  the reply of GET /changes
 */
export async function dropWhatWasForgotten({ forgotten, wiped }) {
  const { id } = state.persona;
  const key = `seen ${state.session.user} ${id}`;
  const [seen, at] = [kept(key), Date.now()];
  placesOfPersona().forEach(dropStoredQuestions);
  if (wiped > seen?.wiped) placesOfPersona().forEach(dropDraft);
  if (forgotten > seen?.forgotten && placesOfPersona().length) {
    const lookUps = placesOfPersona()
      .filter((place) => inDoubtAt(place).length)
      .map((place) => fetchHistory(place, { limit: 1 }));
    const [{ hides }] = await Promise.all([call("GET", "hidden"), ...lookUps]);
    if (id !== state.persona?.id) return;
    for (const hide of hides) if (Date.parse(hide.at) > seen.at - CLOCK_ERROR_MS) cutFromDrafts(hide);
  }
  // Noted last, so that a look that fails is made again.
  const wasOvertaken = forgotten < kept(key)?.forgotten;
  if (!wasOvertaken) localStorage.setItem(key, JSON.stringify({ forgotten, wiped, at }));
}

/** Drop what the tab holds of answers, since it may quote what has been hidden or erased. */
export function dropAnswerTexts() {
  lastReceipts.clear();
  brokenOff.clear();
}

/**
 * Take what went out of the persona's drafts, wherever it stands as whole words.
 * @param {{ messages?: { content: string }[], parts?: { content: string }[], facts?: { text: string }[] }} gone
 * @param {string} [named]  the words that the person asked to forget
 */
export function cutFromDrafts({ messages = [], parts = [], facts = [] }, named) {
  const said = [...[...messages, ...parts].map(({ content }) => content), ...facts.map(({ text }) => text)];
  const texts = [...(named ? [named] : []), ...said.filter((text) => text.length >= SHORTEST_TO_CUT)];
  const patterns = texts.map(asWholeWords);
  /** @type {<T extends { text: string }>(item: T) => T} */
  const cut = (item) => ({
    ...item,
    text: patterns.reduce((text, pattern) => text.replace(pattern, ""), item.text),
  });
  /** @type {<T extends { text: string }>(items: T[]) => T[]} */
  const cutEach = (items) => items.map(cut).filter(({ text }) => text.trim());
  for (const place of placesOfPersona()) {
    changeDraft(place, (draft) => ({
      ...cut(draft),
      files: draft.files.filter(({ name }) => cut({ text: name }).text === name),
      unsent: cutEach(draft.unsent),
    }));
  }
}

/** @param {string} text */
function asWholeWords(text) {
  const escaped = text.trim().replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
  const letter = "[\\p{Script=Latin}\\p{N}]"; // Japanese has no spaces to tell a word's ends by
  return new RegExp(`(?<!${letter})${escaped}(?!${letter})`, "giu");
}
