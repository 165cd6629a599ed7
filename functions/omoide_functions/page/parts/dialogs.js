// @ts-nocheck
// Dialogs. A busy one cannot be closed, and one with typed text asks first.
import { h } from "../core/dom.js";
import { placeOfFocus, returnFocusTo } from "../core/focus.js";
import { state, update } from "../core/state.js";
import { t } from "../words/words.js";
import { isConverting, toastView } from "./controls.js";
import { icon } from "./icons.js";
import { problem } from "./layout.js";

/**
 * `body(dialog)` draws it. `values` are what its fields are bound to, and what `action` gets. If that fails,
 * the dialog says why and keeps them. Without an `action`, it only informs. `canSubmit(dialog)` holds it back.
 * A hide or an erase elsewhere closes it, unless it has been edited or `showsNoMemory`.
 */
export function openDialog(options) {
  const dialog = {
    values: {},
    ...options,
    key: Math.random(),
    opener: placeOfFocus(),
    valuesAtFirst: JSON.stringify(options.values ?? {}),
    get isEdited() {
      return JSON.stringify(this.values) !== this.valuesAtFirst;
    },
  };
  update({ dialogs: [...state.dialogs, dialog], toast: undefined });
  return dialog;
}

export const askFirst = (title, text, label, action) =>
  openDialog({ title, body: () => h("p", text), label, action, isDangerous: true });

/** Offer a choice among [icon, label, action]. The menu stays, busy, until the action is done. */
export function openMenu(title, choices) {
  const choice = (dialog, [name, label, action]) =>
    h("button.choice.weighty", { type: "button", onclick: () => submit(dialog, action) }, icon(name), label);
  openDialog({
    title,
    body: (dialog) =>
      h(
        "div.menu",
        choices.map((each) => choice(dialog, each)),
      ),
  });
}

export const hasOpenDialog = () => state.dialogs.length > 0;

export function closeDialog(dialog) {
  const above = state.dialogs[state.dialogs.indexOf(dialog) + 1];
  if (above) above.opener = dialog.opener;
  else returnFocusTo(dialog.opener);
  update({ dialogs: state.dialogs.filter((each) => each !== dialog) });
}

/** Close the top dialog, as Escape, Back and Cancel ask. */
export function dismissDialog() {
  const dialog = state.dialogs.at(-1);
  if (dialog.isBusy) return;
  if (!dialog.isEdited) closeDialog(dialog);
  else
    askFirst(t("Discard what you typed?"), t("It has not been saved."), t("Discard"), () =>
      closeDialog(dialog),
    );
}

addEventListener("beforeunload", (event) => {
  if (state.dialogs.some((dialog) => dialog.isEdited)) event.preventDefault();
});

// A browser closes a dialog on a second Escape whatever its `cancel` listener says, so the key is taken here.
addEventListener("keydown", (event) => {
  if (event.key !== "Escape" || isConverting(event)) return;
  if (!hasOpenDialog()) return update({ drawerOpen: false });
  event.preventDefault();
  return dismissDialog();
});

async function submit(dialog, action) {
  if (dialog.isBusy) return;
  Object.assign(dialog, { isBusy: true, error: undefined });
  update();
  try {
    await action(dialog.values, dialog);
    closeDialog(dialog);
  } catch (error) {
    dialog.error = error;
  }
  dialog.isBusy = false;
  update();
}

function show(node, { isNew }) {
  if (node.open) return;
  node.showModal();
  // Enter alone never confirms a dialog that has nothing to type in.
  if (isNew)
    (
      node.querySelector("input:not([type=checkbox]), textarea, .choice") ?? node.querySelector(".cancel")
    ).focus();
}

function dialogView(dialog) {
  const { key, title, body, action, label = t("Save"), isDangerous, isBusy, error } = dialog;
  const canSubmit = dialog.canSubmit?.(dialog) ?? true;
  const onsubmit = (event) => {
    event.preventDefault();
    if (action && canSubmit) submit(dialog, action);
  };
  const oncancel = (event) => {
    event.preventDefault();
    dismissDialog();
  };
  return h(
    "dialog",
    { key, "aria-label": title, ondraw: show, oncancel, onclose: () => update() },
    h(
      "form",
      { onsubmit, novalidate: true, "aria-busy": isBusy },
      h("h2", title),
      h("div.body", body(dialog)),
      error && problem(error),
      h(
        "div.actions",
        h(
          "button.plain.cancel",
          { type: "button", disabled: isBusy, onclick: dismissDialog },
          action ? t("Cancel") : t("Close"),
        ),
        action &&
          h(
            isDangerous ? "button.primary.danger.weighty" : "button.primary",
            { "aria-busy": isBusy, "aria-disabled": !canSubmit },
            label,
          ),
      ),
    ),
    dialog === state.dialogs.at(-1) && toastView(),
  ); // nothing outside a modal dialog is seen or read aloud
}

export const dialogsView = () => state.dialogs.map(dialogView);
