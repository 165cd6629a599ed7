// Keeping the screen true when the memory changes: here, in another tab or on another device.
import { call } from "./api.js";
import { cutFromDrafts, dropDraft, dropStoredQuestions, placesOfPersona } from "./drafts.js";
import { reloadQueries } from "./queries.js";
import { loadSession, otherTabs } from "./session.js";
import { state, update } from "./state.js";

const POLL_MS = 30_000;
const SHORTEST_TO_CUT = 12; // hiding a message that says "yes" must not take that word out of every draft

/** Make a call that changes something, and return its reply once the screen shows the change. */
export async function write(method, path, fields) {
  const reply = await call(method, path, fields);
  await changed();
  return reply;
}

export function changed() {
  otherTabs.postMessage("changed");
  return catchUp();
}

async function catchUp() {
  await Promise.all([loadSession(), state.persona && reloadQueries(), checkForChanges()]);
}

/** Return whether the memory has changed since the last look. If the server cannot tell us, it has not. */
async function checkForChanges() {
  const { persona, changes: before } = state;
  if (!persona) return false;
  const now = await call("GET", "changes").catch(() => undefined);
  if (!now || persona.id !== state.persona?.id) return false;
  update({ changes: now });
  dropDraftsIfWiped(now.wiped);
  dropStoredQuestions();
  if (before && before.forgotten !== now.forgotten) await clearForgotten().catch(console.error);
  return JSON.stringify(before) !== JSON.stringify(now);
}

function dropDraftsIfWiped(wiped) {
  const key = `wiped ${state.session.user} ${state.persona.id}`;
  if ((localStorage.getItem(key) ?? String(wiped)) !== String(wiped)) placesOfPersona().forEach(dropDraft);
  localStorage.setItem(key, wiped);
}

/** Something was hidden or erased. Take it out of what the person typed, which no query brings up to date. */
async function clearForgotten() {
  for (const message of state.privateChat.messages) message.sources = [];
  state.receipts.clear();
  update({ dialogs: state.dialogs.filter((dialog) => dialog.isBusy || dialog.isEdited) });
  const [{ hides }] = await Promise.all([call("GET", "hidden"), clearUnlessFound(state.search), clearUnlessFound(state.filter)]);
  if (hides.length) cutForgottenFromDrafts(hides[0]);
}

/** A search box keeps its words only while the memory still has them, so that the next match can be hidden. */
async function clearUnlessFound(box) {
  const words = box.typed.trim();
  if (!words) return;
  const { results, facts } = await call("GET", "search", { q: words });
  const hasWords = (item) => (item.content ?? item.text).toLowerCase().includes(words.toLowerCase());
  if (![...results, ...facts].some(hasWords)) Object.assign(box, { typed: "", q: "" });
  update();
}

export function cutForgottenFromDrafts({ messages, facts }, text) {
  const said = [...messages.map(({ content }) => content), ...facts.map((fact) => fact.text)];
  cutFromDrafts([text, ...said.filter((each) => each.length >= SHORTEST_TO_CUT)].filter(Boolean));
}

export function watchForChanges() {
  const whenVisible = (action) => () => document.hidden || action();
  otherTabs.onmessage = catchUp;
  addEventListener("storage", () => update());
  addEventListener("online", catchUp);
  document.addEventListener("visibilitychange", whenVisible(catchUp));
  setInterval(whenVisible(async () => (await checkForChanges()) && catchUp()), POLL_MS);
  checkForChanges();
}
