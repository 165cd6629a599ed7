// Keeping the screen true when the memory changes: here, in another tab or on another device.
import { call } from "./api.js";
import { cutFromDrafts, dropDraft, dropStoredQuestions, placesOfPersona } from "./drafts.js";
import { reloadQueries } from "./queries.js";
import { loadSession, otherTabs } from "./session.js";
import { state, update } from "./state.js";

const POLL_MS = 30_000;
const CLOCK_ERROR_MS = 60_000; // between this device and the server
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

/** Note how far a memory has come when the tab turns to it, so that what changes afterwards can be told. */
export function takeFirstLook() {
  if (!state.persona || state.changes) return;
  state.changes = {};
  checkForChanges();
}

/** Return whether the memory has changed since the last look. If the server cannot tell us, it has not. */
async function checkForChanges() {
  const id = state.persona?.id;
  const now = id && (await call("GET", "changes").catch(() => undefined));
  if (!now || id !== state.persona?.id) return false;
  const before = state.changes;
  update({ changes: now });
  dropStoredQuestions();
  await Promise.allSettled([clearDrafts(now), now.forgotten > before?.forgotten && clearTab()]);
  return JSON.stringify(before) !== JSON.stringify(now);
}

/** Take out of the device's drafts what has gone since it last looked, which may have been days ago. */
async function clearDrafts({ forgotten, wiped }) {
  const key = `seen ${state.session.user} ${state.persona.id}`;
  const seen = JSON.parse(localStorage.getItem(key));
  localStorage.setItem(key, JSON.stringify({ forgotten, wiped, at: Date.now() }));
  if (wiped > seen?.wiped) placesOfPersona().forEach(dropDraft);
  if (forgotten > seen?.forgotten && placesOfPersona().length) {
    const { hides } = await call("GET", "hidden");
    hides
      .filter(({ at }) => Date.parse(at) > seen.at - CLOCK_ERROR_MS)
      .forEach((hide) => cutForgottenFromDrafts(hide));
  }
}

/** Something was hidden or erased. Take it out of the tab's own state, which no query brings up to date. */
async function clearTab() {
  for (const message of state.privateChat.messages) message.sources = [];
  state.receipts.clear();
  update({
    dialogs: state.dialogs.filter((dialog) => dialog.isBusy || dialog.isEdited || dialog.showsNoMemory),
  });
  await Promise.all([state.search, state.filter].map(clearUnlessFound));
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
  setInterval(
    whenVisible(async () => (await checkForChanges()) && catchUp()),
    POLL_MS,
  );
}
