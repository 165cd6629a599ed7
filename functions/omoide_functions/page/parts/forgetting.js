// @ts-nocheck
// Hiding and erasing, with a preview of what would go. A target is { ids }, { text } or { conversation }.
import { call } from "../core/api.js";
import { changed, write } from "../core/changes.js";
import { h } from "../core/dom.js";
import { cutFromDrafts } from "../core/outbox.js";
import { update } from "../core/state.js";
import { explain } from "../words/errors.js";
import { counted, speaker, t } from "../words/words.js";
import { button, iconButton, toast } from "./controls.js";
import { openDialog } from "./dialogs.js";
import { hint, link, longList, row, when } from "./layout.js";

export const thing = (item, ...buttons) =>
  row(item.id, h("p.clamped", item.text ?? item.content), [speaker(item), when(item.at)], buttons);

export const forgettingButtons = ({ id }) => [
  iconButton("hide", t("Hide"), () => hide({ ids: [id] }), "quiet.weighty"),
  eraseButton({ ids: [id] }),
];

export const eraseButton = (target) =>
  iconButton("erase", t("Erase"), () => erase(target), "quiet.danger.weighty");

export async function restore(target) {
  const { count } = await write("POST", "restore", target);
  toast(
    count.messages || count.facts
      ? t("Restored. {0}", counted(count))
      : t("It is still hidden by another hide."),
  );
}

/** Hide at once, and offer to undo it. */
export async function hide(target) {
  const gone = await call("POST", "hide", target);
  cutFromDrafts(gone, target.text);
  await changed();
  toast(t("Hidden. {0}", counted(gone.count)), gone.hide && (() => restore({ hide: gone.hide })));
}

export const hideAfterPreview = (target) =>
  confirmPreview({
    title: t("Hide these?"),
    warning: t("The assistant will not see them until you restore them."),
    label: t("Hide"),
    preview: (more) => call("POST", "hide", { ...target, ...more, confirm: false }),
    confirm: (more) => hide({ ...target, ...more }),
  });

export const erase = (target, afterwards) => eraseAt(t("Erase these?"), "POST", "forget", target, afterwards);

/** Preview the erase at this route. If the person agrees, erase, and say what is left and where. */
export const eraseAt = (title, method, path, target = {}, afterwards = () => {}) =>
  confirmPreview({
    title,
    warning: t("This cannot be undone."),
    label: t("Erase for good"),
    isDangerous: true,
    preview: (more) => call(method, path, { ...target, ...more }),
    async confirm(more, { preview }) {
      const gone = await call(method, path, { ...target, ...more, preview, confirm: true });
      cutFromDrafts(gone, target.text);
      afterwards();
      await changed();
      openDialog({ title: t("Erased"), body: () => outcomeView(gone) });
    },
  });

async function confirmPreview({ preview, confirm, warning, ...options }) {
  let more = {};
  let found = await preview(more);
  async function takePartialMatches() {
    found = await preview({ partial: true });
    more = { partial: true };
    update();
  }
  openDialog({
    ...options,
    body: () => previewView(found, warning, takePartialMatches),
    async action() {
      try {
        await confirm(more, found);
      } catch (error) {
        if (error.status === 409) found = await preview(more); // more would go than was shown
        throw error;
      }
    },
  });
}

function previewView(
  { count, messages = [], facts = [], lines = [], partial, ...rest },
  warning,
  takePartialMatches,
) {
  const listed = [...facts, ...messages];
  const unlisted = count.messages + count.facts - listed.length;
  return [
    h("p.count", counted(count)),
    h(
      "p",
      warning,
      " ",
      rest.out_of_reach && rest.gist.url && t("Your gist is replaced by a new one, without its history."),
    ),
    partial > 0 &&
      h(
        "div.notice",
        h("p", t("Left out, because they match only part of a word: {0}", partial)),
        button("plain", t("Include them"), takePartialMatches),
      ),
    longList("preview", listed, (item) => thing(item)),
    listed.length > 0 && unlisted > 0 && hint(t("And {0} more.", unlisted)),
    lines.length > 0 && [
      h("h3", t("From the summary")),
      h(
        "ul",
        lines.map((line) => h("li", line.text)),
      ),
    ],
    outOfReach(rest),
  ];
}

const outcomeView = (gone) => [
  h("p.count", counted(gone.count)),
  h(
    "p",
    gone.done
      ? t("It has been destroyed.")
      : t("It is out of use, and is still being destroyed in the background."),
  ),
  gone.gist?.url && h("p", t("Your gist is now at"), " ", link(gone.gist.url)),
  gone.gist?.code && h("p.problem", explain(gone.gist)),
  outOfReach(gone),
];

function outOfReach({ out_of_reach: places }) {
  return (
    places && [
      h("h3", t("An erase cannot reach")),
      h(
        "ul.bullets",
        places.map((place) => h("li", link(t(place)))),
      ),
    ]
  );
}
