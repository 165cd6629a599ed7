// @ts-nocheck
// Buttons, fields and the toast.
import { h } from "../core/dom.js";
import { state, update } from "../core/state.js";
import { explain } from "../words/errors.js";
import { t } from "../words/words.js";
import { icon } from "./icons.js";

const DOUBLE_TAP = { milliseconds: 600, pixels: 30 };
let lastTap;

// The second tap of a double tap lands on whatever has moved under the finger, such as the next row's Hide or
// a dialog's Erase. A button of the class "weighty" takes no such tap. A key press has no `detail`.
addEventListener(
  "click",
  (tap) => {
    const before = lastTap;
    if (!tap.detail) return;
    lastTap = tap;
    const isSecond =
      before &&
      tap.timeStamp - before.timeStamp < DOUBLE_TAP.milliseconds &&
      Math.hypot(tap.clientX - before.clientX, tap.clientY - before.clientY) < DOUBLE_TAP.pixels;
    if (isSecond && [tap, before].some(({ target }) => target.closest(".weighty"))) {
      tap.preventDefault();
      tap.stopPropagation();
    }
  },
  { capture: true },
);

/** Say something for a moment, with a button for each [label, action]. */
export function toast(text, ...choices) {
  const shown = { text, choices };
  update({ toast: shown });
  setTimeout(
    () => state.toast === shown && update({ toast: undefined }),
    (choices.length ? 9000 : 3000) + 60 * text.length,
  );
}

export function toastView() {
  const { text, choices = [] } = state.toast ?? {};
  return h(
    "div.toast",
    { role: "status" },
    text && h("p", text),
    choices.map(([label, action]) => button("quiet", label, action)),
  );
}

/** Return a listener that does the action once at a time, and says why if it fails. */
export const guarded = (action) => async (event) => {
  const control = event.currentTarget;
  if (control.ariaBusy) return; // a disabled control would lose the focus, so a busy one only ignores presses
  control.ariaBusy = "true";
  try {
    await action(event);
  } catch (error) {
    toast(explain(error));
  }
  control.ariaBusy = null;
};

/** Its words are its key, so that a focused button never turns into another one under the same key press. */
export const button = (style, label, action, props) =>
  h(
    `button.${style}`,
    { key: typeof label === "string" && label, type: "button", onclick: guarded(action), ...props },
    label,
  );

export const iconButton = (name, label, action, style = "quiet") =>
  button(`${style}.square`, icon(name), action, { key: name, "aria-label": label, title: label });

export async function copy(text) {
  await navigator.clipboard.writeText(text);
  toast(t("Copied."));
}

export const copyable = (text, label) =>
  h(
    "div.copyable",
    h("code", text),
    iconButton("copy", t("Copy {0}", label), () => copy(text)),
  );

/** Return the props that tie a control to `values[name]`. */
export function bound(values, name, property = "value") {
  const oninput = ({ target }) => {
    values[name] = target[property];
    update();
  };
  return { name, [property]: values[name], oninput };
}

export const field = (label, control, hint) =>
  h("div.field", h("label", h("span", label), control), hint && h("p.hint", hint));

export const checkbox = (values, name, label, hint) =>
  h(
    "label.check",
    h("input", { type: "checkbox", ...bound(values, name, "checked") }),
    h("span", label, hint && h("small", hint)),
  );

/** A button that asks for files, and gives them to `action`. */
export function filePicker(drawButton, action, props) {
  const onchange = guarded(({ target }) => {
    const files = [...target.files];
    target.value = ""; // or choosing the same file again would change nothing
    return action(files);
  });
  const open = ({ currentTarget }) => currentTarget.nextElementSibling.click();
  return [drawButton(open), h("input", { type: "file", hidden: true, onchange, ...props })];
}

/** Whether a key press belongs to a Japanese conversion. Safari ends one first, and only the code 229 tells. */
export const isConverting = (event) => event.isComposing || event.keyCode === 229;
