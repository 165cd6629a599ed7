// @ts-nocheck
// The page is a function of three things, and nothing else holds state:
//   what the server knows      core/queries.js, read again after every change, here or elsewhere
//   what this device keeps     core/outbox.js, for text that the server does not have yet
//   what this tab is doing     `state`, below
// Code changes one of them and calls `update`. Only core/dom.js changes what is on the screen, and drawing
// only reads: what a change sets off, such as going to another view, happens before it, in main.js.

/** What a tab holds about one persona's memory. It is dropped whole when the persona or the user changes. */
export const aboutOneMemory = () => ({
  privateChat: { messages: [] },
  search: { typed: "", q: "", from: "" },
  filter: { typed: "", q: "" },
  nextModel: {}, // the model and the effort chosen for the next message
  shownRows: {}, // how many rows of each long list are drawn
  dialogs: [],
  toast: undefined,
  changes: undefined, // the last reply of GET /changes
  caughtUpWith: undefined, // that reply, as text, when the queries were last fetched again
});

/** @type {Record<string, any>} */
export const state = {
  session: { status: "loading" }, // or "out", "failed"; or "in", with `user`, `personas` and `models`
  persona: undefined,
  route: {},
  drawerOpen: false,
  notice: undefined, // a function that gives the words of a banner, which stays until it is closed
  upload: undefined, // the file that this tab is sending
  ...aboutOneMemory(),
};

let steps;
let isDue = false;
let isDrawing = false;

/** After every change, call `react`, which may act on it, then `draw`, which may not, then `afterwards`. */
export function runWith({ react, draw, afterwards }) {
  steps = { react, draw, afterwards };
  update();
}

export function refuseWhileDrawing(action) {
  if (isDrawing) throw new Error(`Drawing must not ${action}.`);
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
    steps.react();
    if (isDue) return; // that changed the state again
    isDrawing = true;
    try {
      steps.draw();
    } finally {
      isDrawing = false;
    }
    steps.afterwards();
  });
}
