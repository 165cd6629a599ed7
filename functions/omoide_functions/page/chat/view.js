// @ts-nocheck
// A conversation: a stored one, a new one or a private one.
import { h } from "../core/dom.js";
import {
  draftAt,
  dropDraft,
  fetchHistory,
  isAnswering,
  isWaiting,
  placeOf,
  PRIVATE,
  receiptsAt,
} from "../core/outbox.js";
import { read } from "../core/queries.js";
import { go, href } from "../core/router.js";
import { aboutOneMemory, state, update } from "../core/state.js";
import { button, iconButton } from "../parts/controls.js";
import { askFirst } from "../parts/dialogs.js";
import { icon } from "../parts/icons.js";
import { loaded, moreButton } from "../parts/layout.js";
import { t } from "../words/words.js";
import { composer } from "./composer.js";
import { conversationMenuButton, conversations, titleOf } from "./conversations.js";
import { messageView, unsentView } from "./messages.js";
import { markDistance, scrollToEnd } from "./scroll.js";
import { resumeUnsent } from "./sending.js";
import { receiptView } from "./sources.js";

const PAGE = 30;
const HOUR_MS = 3_600_000;

/** Do what the address and the latest replies call for, before they are drawn. */
export function followRoute() {
  const { view, part: conversation, message: around } = state.route;
  if (!state.persona) return;
  if (!view) resumeLatest();
  if (view !== "chat" || !conversation) return;
  resumeUnsent(placeOf(conversation));
  if (around) stayNear(conversation, around);
}

let opened = {}; // the `conversation` that is open at a message, and the ids `before` that

/** If the message that was opened has gone, open the one before it, so that the reader keeps their place. */
function stayNear(conversation, around) {
  const { value, error } = readHistory({ conversation, around });
  const ids = value?.messages.map(({ id }) => id);
  if (ids) opened = { conversation, before: ids.slice(0, ids.indexOf(around)) };
  if (error?.code !== "not_found") return;
  go(href("chat", conversation, opened.conversation === conversation && opened.before.pop()), {
    replace: true,
  });
}

/** On opening, go on with a conversation of the last hour, as Siri does. Otherwise start a new one. */
function resumeLatest() {
  const query = conversations();
  const [latest] = query.items;
  const isRecent =
    latest && Date.now() - Date.parse(latest.at) < HOUR_MS && !draftAt(placeOf(undefined)).text;
  if (query.value) go(href("chat", isRecent && latest.id), { replace: true });
}

export function chatView() {
  const { view, part } = state.route;
  if (!view) return openingView();
  if (view === "private") return privateChat();
  if (part) return storedChat(part);
  const body = welcome(
    h("div.ring"),
    t("What shall I remember?"),
    t("Tell me anything. Ask about it later, from any device."),
  );
  return { title: t("New chat"), body: [h("div.scroller", body), composer(placeOf(undefined))] };
}

function openingView() {
  const status = loaded(conversations(), () => []);
  return { title: "omoide", body: h("div.scroller", h("div.cards", status)) };
}

const welcome = (picture, title, text) => h("div.welcome", picture, h("h2", title), h("p", text));

function privateChat() {
  const place = placeOf(PRIVATE);
  const { messages } = state.privateChat;
  const isEmpty = !messages.length && !draftAt(place).unsent.length;
  const end = () =>
    askFirst(
      t("End this private chat?"),
      t("It is stored nowhere, so it cannot be brought back."),
      t("End"),
      () => {
        dropDraft(place);
        update({ privateChat: aboutOneMemory().privateChat });
      },
    );
  const about = t(
    "I can draw on what I remember, but nothing said here is stored. It goes when you close this tab.",
  );
  return {
    title: t("Private chat"),
    buttons: !isEmpty && button("quiet", t("End"), end),
    body: [
      isEmpty
        ? h("div.scroller", welcome(icon("private"), t("Private chat"), about))
        : scroller("private", threadView(place, messages)),
      composer(place),
    ],
  };
}

function storedChat(conversation) {
  const place = placeOf(conversation);
  const { message: around } = state.route;
  const about =
    conversations().items.find(({ id }) => id === conversation) ??
    read("conversations", { conversation }).value?.conversations[0];
  const { query, messages, earlier, later } = around
    ? messagesAround(conversation, around)
    : latestMessages(conversation);
  const notices = noticesAmong(messages, query.value?.notices, {
    hasEarlier: Boolean(earlier),
    hasLater: Boolean(later),
  });
  const status = loaded(
    query,
    () =>
      !messages.length &&
      !draftAt(place).unsent.length &&
      !notices.length &&
      welcome(undefined, t("Nothing here"), t("This conversation is empty, hidden or erased.")),
  );
  return {
    title: about ? titleOf(about) : t("New chat"),
    buttons: [
      h("a.button.quiet.square.narrow-only", { href: "#chat", "aria-label": t("New chat") }, icon("new")),
      about && conversationMenuButton(about),
    ],
    body: [
      scroller(`${conversation} ${around}`, [
        earlier,
        threadView(place, messages, { reachesEnd: !later, notices }),
        later,
        status,
      ]),
      composer(place),
    ],
  };
}

function readHistory(fields) {
  const place = placeOf(fields.conversation);
  const get = (given) => fetchHistory(place, given);
  return read("history", { ...fields, limit: PAGE, rendered: true }, { list: "messages", get });
}

function latestMessages(conversation) {
  const query = readHistory({ conversation, order: "newest" });
  return { query, messages: query.items.toReversed(), earlier: moreButton(query, t("Earlier messages")) };
}

function messagesAround(conversation, around) {
  const query = readHistory({ conversation, around });
  const after = query.value?.previous;
  const before = after && readHistory({ conversation, order: "newest", after });
  return {
    query,
    messages: [...(before?.items ?? []).toReversed(), ...query.items],
    earlier: before && moreButton(before, t("Earlier messages")),
    later: moreButton(query, t("Later messages")),
  };
}

function scroller(key, children) {
  const onscroll = ({ target }) => markDistance(target);
  const toEnd = () => {
    scrollToEnd();
    if (state.route.message) go(href("chat", state.route.part));
    update();
  };
  return h(
    "div.scroller.thread",
    { key, onscroll },
    h("div.column", { role: "log", "aria-label": t("Chat"), "aria-busy": isAnswering() }, children),
    h("div.to-end", iconButton("down", t("Go to the end"), toEnd, "plain")),
  );
}

/** Return the stored messages without those that an unsent question stands for, or is about to replace. */
function withoutSuperseded(messages, unsent) {
  const waiting = unsent.filter(isWaiting);
  const standsFor = (id) => id && waiting.some(({ storedAs }) => storedAs === id);
  const replaced = messages.findIndex(({ id }) => waiting.some(({ replaces }) => replaces === id));
  return (replaced < 0 ? messages : messages.slice(0, replaced)).filter(
    (message) => !standsFor(message.id) && !standsFor(message.reply_to),
  );
}

/** Return the lines, with an Undo, that stand for what was hidden within the messages that are loaded. */
function noticesAmong(messages, notices = [], { hasEarlier, hasLater }) {
  const from = hasEarlier ? timeOf(messages[0]) : -Infinity;
  const to = hasLater ? timeOf(messages.at(-1)) : Infinity;
  return notices
    .filter((notice) => timeOf(notice) >= from && timeOf(notice) <= to)
    .sort((a, b) => timeOf(a) - timeOf(b));
}

const timeOf = ({ at }) => Date.parse(at);

function threadView(place, stored, { reachesEnd = true, notices = [] } = {}) {
  const { unsent } = draftAt(place);
  const messages = withoutSuperseded(
    stored.filter(({ origin }) => origin !== "note"),
    unsent,
  );
  const thread = { place, isIdle: !unsent.some(isWaiting), reachesEnd, through: messages.at(-1)?.id };
  const isStored = (question) => messages.some(({ id }) => id === question.storedAs);
  const inHistory = new Set(messages.flatMap(({ receipts = [] }) => receipts.map(({ id }) => id)));
  const justNow = receiptsAt(place); // which say what went, as a notice does not
  const lines = Map.groupBy(
    notices.filter(({ id }) => !inHistory.has(id)),
    (notice) => messages.find((message) => timeOf(message) > timeOf(notice)),
  );
  const linesBefore = (message) =>
    lines
      .get(message)
      ?.map(({ id, receipts: [wordless] }) =>
        receiptView(justNow.find((each) => each.id === id) ?? wordless),
      );
  return [
    messages.map((message, n) => [
      linesBefore(message),
      messageView(thread, message, messages[n - 1], messages[n + 1]),
    ]),
    linesBefore(undefined),
    unsent.filter((question) => !isStored(question)).map((question) => unsentView(thread, question)),
  ];
}
