// @ts-nocheck
// Starts the page: signs in, and draws the whole of it from the state after every change.
import { followNotification } from "./agenda/view.js";
import { keepingScroll } from "./chat/scroll.js";
import { followRoute } from "./chat/view.js";
import { takeFirstLook, watchForChanges } from "./core/changes.js";
import { patch } from "./core/dom.js";
import { keepingFocus } from "./core/focus.js";
import { fetchWhatWasRead } from "./core/queries.js";
import { finishReturning } from "./core/returning.js";
import { startRouter, takeSignInCode } from "./core/router.js";
import { loadSession, signIn } from "./core/session.js";
import { runWith } from "./core/state.js";
import { frame, pageTitle } from "./frame.js";
import { dismissDialog, hasOpenDialog } from "./parts/dialogs.js";
import { language } from "./words/words.js";

const root = document.getElementById("app");
root.replaceChildren();

function react() {
  followNotification();
  takeFirstLook();
  followRoute();
}

function draw() {
  // Setting it, even to what it is, makes the browser style every element again.
  if (document.documentElement.lang !== language()) document.documentElement.lang = language();
  const drawn = frame();
  document.title = pageTitle();
  keepingFocus(() => keepingScroll(() => patch(root, drawn)));
}

function afterwards() {
  fetchWhatWasRead();
  finishReturning();
}

runWith({ react, draw, afterwards });

const code = takeSignInCode();
startRouter({ isHeld: hasOpenDialog, onBack: dismissDialog, onSignInCode: signIn });
await (code ? signIn(code) : loadSession());
watchForChanges();
