// @ts-nocheck
// Keeping the screen true when the memory changes: here, in another tab or on another device.
import { call } from "./api.js";
import { dropAnswerTexts, dropWhatWasForgotten } from "./outbox.js";
import { reloadQueries } from "./queries.js";
import { loadSession, otherTabs } from "./session.js";
import { state, update } from "./state.js";

const POLL_MS = 30_000;
const AWAKE_MS = 5 * 60_000; // how long an idle function surely stays
let wokenAt = 0;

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
  state.caughtUpWith = JSON.stringify(state.changes);
  await Promise.all([loadSession(), state.persona && reloadQueries(), checkForChanges()]);
}

/** Only a look that came before the queries were fetched shows that they missed nothing. */
async function poll() {
  await checkForChanges();
  if (JSON.stringify(state.changes) !== state.caughtUpWith) await catchUp();
}

/** Note how far a memory has come when the tab turns to it, so that what changes afterwards can be told. */
export function takeFirstLook() {
  if (!state.persona || state.changes) return;
  state.changes = {};
  checkForChanges({ isFirst: true });
  wake();
}

/** Have the function that answers open this memory, while the person is still typing. */
function wake() {
  wokenAt = Date.now();
  call("POST", "wake").catch(() => {}); // the question then only takes longer
}

function comeBack() {
  if (state.persona && Date.now() - wokenAt > AWAKE_MS) wake();
  return catchUp();
}

/** See how far the memory has come, and clear what it has lost since the last look. */
async function checkForChanges({ isFirst = false } = {}) {
  const id = state.persona?.id;
  const now = id && (await call("GET", "changes").catch(() => undefined));
  const before = state.changes;
  const wasOvertaken = now?.changed < before?.changed;
  if (!now || wasOvertaken || id !== state.persona?.id) return;
  update({ changes: now });
  const hasLost = !isFirst && now.forgotten > (before?.forgotten ?? 0); // the first look may have failed
  await Promise.allSettled([dropWhatWasForgotten(now), hasLost && clearTab()]);
}

/** Something was hidden or erased. Take it out of the tab's own state, which no query brings up to date. */
async function clearTab() {
  for (const message of state.privateChat.messages) message.sources = [];
  dropAnswerTexts();
  update({
    toast: undefined, // it may offer what has gone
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
  const isUnchanged = box.typed.trim() === words;
  if (isUnchanged && ![...results, ...facts].some(hasWords)) Object.assign(box, { typed: "", q: "" });
  update();
}

export function watchForChanges() {
  const whenVisible = (action) => () => document.hidden || action();
  otherTabs.onmessage = catchUp;
  addEventListener("storage", () => update());
  addEventListener("online", catchUp);
  document.addEventListener("visibilitychange", whenVisible(comeBack));
  setInterval(whenVisible(poll), POLL_MS);
}
