// @ts-nocheck
// Hiding, restoring and erasing. A target is { ids }, { parts } or { conversation }.
import { call } from "../core/api.js";
import { changed, write } from "../core/changes.js";
import { h } from "../core/dom.js";
import { cutFromDrafts } from "../core/outbox.js";
import { state, update } from "../core/state.js";
import { explain } from "../words/errors.js";
import { counted, t } from "../words/words.js";
import { bound, button, field, iconButton, toast } from "./controls.js";
import { closeDialog, openDialog } from "./dialogs.js";
import { actions, hint, link } from "./layout.js";
import { countUnlisted, maybeList, openPreview, outOfReach, thingsIn, toggled } from "./preview.js";

export const forgettingButtons = (thing) => [
  iconButton(
    "hide",
    t("Hide"),
    () => hide({ ids: [thing.id] }, { message: thing.role && thing }),
    "quiet.weighty",
  ),
  eraseButton({ ids: [thing.id] }, { message: thing.role && thing }),
];

export const eraseButton = (target, options) =>
  iconButton("erase", t("Erase"), () => erase(target, options), "quiet.danger.weighty");

export async function restore(target) {
  const { count } = await write("POST", "restore", target);
  toast(
    Object.values(count).some(Boolean)
      ? t("Restored. {0}", counted(count))
      : t("It is still hidden by another hide."),
  );
}

/**
 * Hide at once if no more than the exchange would go, and otherwise ask first.
 * Of the options, `message` is the one that the target names, of which some words may do instead;
 * `searched` is the words that found the target; and `afterwards` is called once it is done.
 */
export async function hide(target, options = {}) {
  const ask = (choices) => call("POST", "hide", { ...target, ...choices, confirm: false });
  const found = await ask({});
  const confirm = (choices) => hideNow({ ...target, ...choices }, options);
  if (!options.searched && isOnlyTheExchange(found)) return hideNow(target, { ...options, offersMore: true });
  return openPreview({
    title: t("Hide these?"),
    warning: t("The assistant will not see them until you restore them."),
    label: t("Hide"),
    found,
    ask,
    confirm,
    instead: someWordsButton(options.message, hide),
  });
}

/** The stored copy of a typed fact is that fact, as far as the person can tell. */
const isOnlyTheExchange = (found) =>
  !countUnlisted(found) &&
  thingsIn(found).every(
    ({ why, kind, origin }) => ["named", "reply"].includes(why) || kind === "title" || origin === "note",
  );

async function hideNow(target, { searched, afterwards, offersMore }) {
  const gone = await call("POST", "hide", target);
  cutFromDrafts(gone, searched);
  afterwards?.();
  await changed();
  if (!gone.hide) return toast(t("That was hidden already."));
  const undo = [t("Undo"), () => restore({ hide: gone.hide })];
  const review = [t("Similar ({0})", gone.maybe_count), () => offerMore(gone.maybe)];
  return toast(
    t("Hidden. {0}", counted(gone.count)),
    undo,
    ...(offersMore && gone.maybe_count ? [review] : []),
  );
}

function offerMore(things) {
  let ticked = new Set();
  function toggle(id) {
    ticked = toggled(ticked, id);
    update();
  }
  openDialog({
    title: t("May also tell of it"),
    body: () => [hint(t("These stay, unless you tick them.")), maybeList(things, ticked, toggle)],
    canSubmit: () => ticked.size > 0,
    label: t("Hide"),
    action: () => hide({ ids: [...ticked] }),
  });
}

/** Show what an erase would take. If the person agrees, erase. The options are those of `hide`. */
export async function erase(target, { message, searched, afterwards } = {}) {
  const send = (fields) => call("POST", "forget", { ...target, ...fields });
  // A search lists nothing that is hidden, and an erase must not pass that by unsaid.
  const holding = searched ? thingsIn(await call("POST", "forget", { text: searched })) : [];
  await eraseBy(t("Erase these?"), send, {
    searched,
    afterwards,
    alsoOffered: holding.filter(({ why }) => why === "holds_text"),
    instead: someWordsButton(message, erase),
  });
}

/** `send(fields)` calls a route that erases with `confirm`, and previews without it. */
export async function eraseBy(title, send, { searched, afterwards, ...options } = {}) {
  async function confirm(choices, { preview }) {
    const gone = await send({ ...choices, preview, confirm: true });
    cutFromDrafts(gone, searched);
    afterwards?.();
    await changed();
    if (gone.erased) openDialog({ title: t("Erased"), body: () => outcomeView(gone) });
    else toast(t("There was nothing left to erase."));
  }
  openPreview({
    ...options,
    title,
    warning: t("This cannot be undone."),
    label: t("Erase for good"),
    isDangerous: true,
    found: await send({}),
    ask: send,
    confirm,
  });
}

const outcomeView = (gone) => [
  h("p.count", counted(gone.count)),
  h(
    "p",
    gone.done
      ? t("It has been destroyed.")
      : t("It is out of use, and is still being destroyed in the background."),
  ),
  gone.maybe_count > 0 && h("p", t("Kept, though they may tell of it: {0}", gone.maybe_count)),
  gone.gist?.url && h("p", t("Your gist is now at"), " ", link(gone.gist.url)),
  gone.gist?.code && h("p.problem", explain(gone.gist)),
  outOfReach(gone),
];

const someWordsButton = (message, forget) => (dialog) =>
  message &&
  actions(
    button("plain", t("Just some words…"), () => {
      chooseWords(message, forget);
      closeDialog(dialog);
    }),
  );

/** Ask which words of a message are meant, and `forget` those: `hide` or `erase`. */
export function chooseWords({ id, content }, forget) {
  openDialog({
    title: forget === hide ? t("Hide just these words") : t("Erase just these words"),
    values: { quote: "" },
    body: ({ values }) => [
      h("p.said.quotable", content),
      field(
        t("Words"),
        h("textarea", { rows: 2, ...bound(values, "quote") }),
        t("Select them above, or type them. The rest of the message stays."),
      ),
    ],
    canSubmit: ({ values }) => Boolean(values.quote.trim()),
    label: t("Next"),
    action: ({ quote }) => forget({ parts: [{ id, quote }] }),
  });
}

document.addEventListener("selectionchange", () => {
  const selection = getSelection();
  const ends = [selection.anchorNode, selection.focusNode];
  if (selection.isCollapsed || !ends.every((node) => node?.parentElement?.matches(".quotable"))) return;
  state.dialogs.at(-1).values.quote = selection.toString();
  update();
});
