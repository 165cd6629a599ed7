// @ts-nocheck
// The fragment names the view: #chat/CONVERSATION/MESSAGE, #private, #agenda, #memory/TAB, #settings/TAB,
// or #connect/REQUEST for an app that asks for access.
// Anything else there is a sign-in code. What was searched for never goes into a URL, which an erase cannot reach.
import { changeEntry } from "./returning.js";
import { refuseWhileDrawing, state, update } from "./state.js";

const VIEWS = ["", "chat", "private", "agenda", "memory", "settings", "connect"];

export const href = (...parts) => `#${parts.filter(Boolean).map(encodeURIComponent).join("/")}`;

function parsed(hash) {
  const [view, part, message] = hash
    .slice(1)
    .split("/")
    .map((each) => new URLSearchParams(`=${each}`).get(""));
  return { hash, view, part, message };
}

export function go(hash, { replace = false } = {}) {
  refuseWhileDrawing("navigate");
  const entry = (replace && history.state?.entry) || crypto.getRandomValues(new Uint32Array(2)).join();
  history[replace ? "replaceState" : "pushState"]({ entry }, "", hash || location.pathname);
  if (entry !== state.route.entry) changeEntry(state.route.entry, entry);
  update({ route: { ...parsed(hash), entry }, drawerOpen: false });
}

/** Return the sign-in code in the address, if any, and take it out of the browser's history. */
export function takeSignInCode() {
  const { view } = parsed(location.hash);
  if (VIEWS.includes(view)) return undefined;
  go("", { replace: true });
  return view;
}

/** While `isHeld()`, the browser's Back stays on this view and calls `onBack`. */
export function startRouter({ isHeld, onBack, onSignInCode }) {
  go(location.hash, { replace: true });
  addEventListener("hashchange", () => {
    const code = takeSignInCode();
    if (code) return onSignInCode(code);
    if (!isHeld()) return go(location.hash, { replace: true });
    go(state.route.hash);
    return onBack();
  });
}
