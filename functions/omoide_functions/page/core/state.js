// The page is a function of three things, and nothing else holds state:
//   what the server knows      core/queries.js, read again after every change, here or elsewhere
//   what this device keeps     core/drafts.js, for text that the server does not have yet
//   what this tab is doing     `state`, below
// Code changes one of them and calls `update`. Only core/dom.js changes what is on the screen.

/** What a tab holds about one persona's memory. It is dropped whole when the persona or the user changes. */
export const aboutOneMemory = () => ({
  privateChat: { messages: [], kept: undefined },
  failures: new Map(), // the `requestId` and `error` of each stored question with no answer, by its id
  receipts: new Map(), // of each conversation's last answer: a request to forget leaves the history with its reply
  search: { typed: "", q: "", from: "" },
  filter: { typed: "", q: "" },
  shownRows: {}, // how many rows of each long list are drawn
  dialogs: [],
  toast: undefined,
  changes: undefined, // the last reply of GET /changes
  caughtUpWith: undefined, // its `changed` when the queries were last fetched again
});

export const state = {
  session: { status: "loading" }, // or "out", "failed"; or "in", with `user` and `personas`
  persona: undefined,
  route: {},
  drawerOpen: false,
  answers: new Map(), // those that are arriving, by request id
  upload: undefined, // the file that this tab is sending
  ...aboutOneMemory(),
};

let draw = () => {};
let isDue = false;

export function drawWith(drawPage) {
  draw = drawPage;
  update();
}

let frame;

/** Draw the page at the next frame, for what can change faster than a screen shows it. */
export function updateSoon() {
  cancelAnimationFrame(frame);
  frame = requestAnimationFrame(() => update());
}

/** Apply the changes, and draw the page once the running code has finished. */
export function update(changes = {}) {
  Object.assign(state, changes);
  if (isDue) return;
  isDue = true;
  queueMicrotask(() => {
    isDue = false;
    draw();
  });
}
