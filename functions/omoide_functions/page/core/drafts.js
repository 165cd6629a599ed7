// What this device keeps for each conversation: the text being typed, its files, and questions not yet stored.
// It outlasts a reload and a sign-in that expired. A private chat's stays in the tab.
import { state, update } from "./state.js";

export const PRIVATE = Symbol("private chat");
const PREFIX = "draft ";
const LONGEST_ANSWER_MS = 5 * 60_000;
const NOTHING = { text: "", files: [], unsent: [] };

/** Return whose draft this is. A persona that is made again has a new id, so it inherits nothing. */
export const placeOf = (conversation) => ({
  user: state.session.user,
  persona: state.persona.name,
  personaId: state.persona.id,
  conversation,
});

const keyOf = ({ user, persona, personaId, conversation }) =>
  PREFIX + JSON.stringify({ user, persona, personaId, conversation });

export function draftAt(place) {
  const draft =
    place.conversation === PRIVATE ? state.privateChat.kept : JSON.parse(localStorage.getItem(keyOf(place)));
  return draft ?? NOTHING;
}

/** `change` gets the draft, and returns the fields that differ. */
export function changeDraft(place, change) {
  const draft = { ...draftAt(place), ...change(draftAt(place)) };
  const isEmpty = !draft.text && !draft.files.length && !draft.unsent.length;
  if (place.conversation === PRIVATE) state.privateChat.kept = draft;
  else if (isEmpty) localStorage.removeItem(keyOf(place));
  else localStorage.setItem(keyOf(place), JSON.stringify(draft));
  update();
}

export const dropDraft = (place) => changeDraft(place, () => NOTHING);

export const amend = (place, { id }, fields) =>
  changeDraft(place, ({ unsent }) => ({
    unsent: unsent.map((each) => (each.id === id ? { ...each, ...fields } : each)),
  }));

export const discard = (place, { id }) =>
  changeDraft(place, ({ unsent }) => ({ unsent: unsent.filter((each) => each.id !== id) }));

export const allPlaces = () =>
  Object.keys(localStorage)
    .filter((key) => key.startsWith(PREFIX))
    .map((key) => JSON.parse(key.slice(PREFIX.length)));

export const placesOfPersona = () =>
  allPlaces().filter(({ user, personaId }) => user === state.session.user && personaId === state.persona.id);

/** Whether an answer to it may be on its way, to this tab or another. */
export const isWaiting = (question) => !question.error && Date.now() - question.at < LONGEST_ANSWER_MS;

/** Drop the questions that got no answer, but were stored. The history has them, unless they were erased. */
export function dropStoredQuestions(place) {
  for (const question of draftAt(place).unsent.filter((each) => each.storedAs && !isWaiting(each)))
    leaveToHistory(place, question);
}

/** Drop a question that is stored. If it got no answer, the tab still knows why. */
export function leaveToHistory(place, { id, storedAs, error }) {
  if (error) state.failures.set(storedAs, { requestId: id, error });
  discard(place, { id });
}

/** Take these texts out of the persona's drafts, wherever they stand as whole words. */
export function cutFromDrafts(texts) {
  const escaped = (text) => text.trim().replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
  const letter = "[\\p{Script=Latin}\\p{N}]"; // Japanese has no spaces to tell a word's ends by
  const patterns = texts.map((text) => new RegExp(`(?<!${letter})${escaped(text)}(?!${letter})`, "giu"));
  const cut = (item) => ({
    ...item,
    text: patterns.reduce((text, pattern) => text.replace(pattern, ""), item.text),
  });
  const cutEach = (items) => items.map(cut).filter(({ text }) => text.trim());
  for (const place of placesOfPersona()) {
    changeDraft(place, (draft) => ({
      ...cut(draft),
      files: cutEach(draft.files),
      unsent: cutEach(draft.unsent),
    }));
  }
}
