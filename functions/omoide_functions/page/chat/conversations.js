// @ts-nocheck
// The list of conversations, and renaming, hiding and erasing one.
import { write } from "../core/changes.js";
import { h } from "../core/dom.js";
import { draftAt, dropDraft, isWaiting, placeOf, placesOfPersona } from "../core/outbox.js";
import { read } from "../core/queries.js";
import { go, href } from "../core/router.js";
import { state } from "../core/state.js";
import { bound, field, iconButton } from "../parts/controls.js";
import { openDialog, openMenu } from "../parts/dialogs.js";
import { erase, hide } from "../parts/forgetting.js";
import { badge, loaded, moreButton } from "../parts/layout.js";
import { date, t } from "../words/words.js";

const PAGE = 50;
const DAY_MS = 86_400_000;

export const conversations = () => read("conversations", { limit: PAGE }, { list: "conversations" });
export const titleOf = ({ title }) => title || t("Untitled");

function rename({ id, title }) {
  openDialog({
    title: t("Rename"),
    values: { title },
    body: ({ values }) => field(t("Title"), h("input", bound(values, "title"))),
    canSubmit: ({ values }) => Boolean(values.title.trim()),
    action: (values) => write("PUT", "conversations", { conversation: id, title: values.title }),
  });
}

export function conversationMenuButton(conversation) {
  const target = { conversation: conversation.id };
  function leave() {
    dropDraft(placeOf(conversation.id));
    if (state.route.view === "chat" && state.route.part === conversation.id) go("#chat", { replace: true });
  }
  return iconButton("more", t("Options for “{0}”", titleOf(conversation)), () =>
    openMenu(titleOf(conversation), [
      ["edit", t("Rename"), () => rename(conversation)],
      ["hide", t("Hide"), () => hide(target, { afterwards: leave })],
      ["erase", t("Erase"), () => erase(target, { afterwards: leave })],
    ]),
  );
}

function period({ at }) {
  if (date(at) === date(Date.now())) return t("Today");
  if (date(at) === date(Date.now() - DAY_MS)) return t("Yesterday");
  return date(at, { year: "numeric", month: "long" });
}

/** Return the conversations that only this device knows of, because their first question was never stored. */
function unsentConversations(known) {
  return placesOfPersona()
    .filter((place) => !known.some(({ id }) => id === place.conversation))
    .flatMap((place) =>
      draftAt(place)
        .unsent.slice(0, 1)
        .map(({ text, at }) => ({ id: place.conversation, title: text.slice(0, 80), at, isUnsent: true })),
    );
}

function conversationRow(conversation) {
  const isCurrent = state.route.view === "chat" && state.route.part === conversation.id;
  const hasFailed = draftAt(placeOf(conversation.id)).unsent.some(
    (question) => !isWaiting(question) && !question.storedAs,
  );
  return h(
    "li",
    { key: conversation.id },
    h(
      "a.item",
      { href: href("chat", conversation.id), "aria-current": isCurrent && "page" },
      h("span", titleOf(conversation)),
      hasFailed && badge(t("Not sent"), "bad"),
    ),
    !conversation.isUnsent && conversationMenuButton(conversation),
  );
}

export function conversationList() {
  const query = conversations();
  const periods = Map.groupBy([...unsentConversations(query.items), ...query.items], period);
  return [
    [...periods].map(([name, group]) => [
      h("h2", { key: name }, name),
      h("ul", { key: name }, group.map(conversationRow)),
    ]),
    loaded(query, () => moreButton(query)),
  ];
}
