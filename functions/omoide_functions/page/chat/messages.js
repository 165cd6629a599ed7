// @ts-nocheck
// How questions and answers look, and what can be done with each.
import { h, memo } from "../core/dom.js";
import { answerSoFar, answerTo, discard, failureOf, isWaiting, PRIVATE } from "../core/outbox.js";
import { state } from "../core/state.js";
import { bound, button, copy, field, iconButton } from "../parts/controls.js";
import { openDialog, openMenu } from "../parts/dialogs.js";
import { filesView, thumbnailOf } from "../parts/files.js";
import { chooseWords, erase, hide } from "../parts/forgetting.js";
import { actions, badge, dots, when } from "../parts/layout.js";
import { markdown } from "../parts/markdown.js";
import { explain } from "../words/errors.js";
import { date, language, speaker, t } from "../words/words.js";
import { lookedUpView, modelLabel, otherModelButton } from "./models.js";
import { askedIn, regenerate, resume, retry, send, sendAgain } from "./sending.js";
import { receiptView, sourcesView } from "./sources.js";

const LONG_QUESTION = 1200; // characters; a pasted document is collapsed

const article = (message, ...children) =>
  h(
    `article.${message.role}`,
    {
      key: message.id,
      "data-id": message.id,
      "aria-label": speaker(message),
      "aria-current": message.id === state.route.message,
    },
    message.name && h("b.speaker", message.name),
    children,
  );

const bubble = (text) =>
  h(
    "div.bubble",
    text.length <= LONG_QUESTION
      ? h("p.said", text)
      : h(
          "details",
          h("summary", h("p.said", `${text.slice(0, LONG_QUESTION / 4)}…`), h("span.link", t("Show all"))),
          h("p.said", text),
        ),
  );

const failure = (label, error, ...buttons) =>
  h(
    "div.failure",
    h("p", { role: error && "alert" }, badge(label, "bad"), " ", error && explain(error)),
    actions(buttons),
  );

function edit(text, hint, sendEdited) {
  openDialog({
    title: t("Edit the message"),
    values: { text },
    body: ({ values }) => field(t("Message"), h("textarea", { rows: 6, ...bound(values, "text") }), hint),
    canSubmit: ({ values }) => Boolean(values.text.trim()),
    label: t("Send"),
    action: (values) => sendEdited(values.text),
  });
}

function moreButton({ conversation }, message) {
  const target = { ids: [message.id] };
  const choices = [
    ["hide", t("Hide"), () => hide(target, { message })],
    ["hide", t("Hide just some words…"), () => chooseWords(message, hide)],
    ["erase", t("Erase"), () => erase(target, { message })],
    ["erase", t("Erase just some words…"), () => chooseWords(message, erase)],
  ];
  const title = date(message.at, { dateStyle: "medium", timeStyle: "short" });
  return conversation !== PRIVATE && iconButton("more", t("More"), () => openMenu(title, choices));
}

/**
 * Draw a message, given those `before` and `after` it.
 * `thread` has its `place`, `isIdle`, `reachesEnd`, and `through`: the id of the last message that is shown.
 */
export function messageView({ place, isIdle, reachesEnd, through }, message, before, after) {
  const isLast = reachesEnd && !after;
  const thread = { place, isIdle, isLast, through };
  const isUnanswered = message.origin !== "import" && (isLast || after?.role === "user");
  const question = before?.role === "user" && before;
  const requestId = isLast && isUnanswered && failureOf(message.id)?.requestId;
  const soFar = requestId && answerSoFar(requestId);
  const describe = () => [
    dayLine(message, before),
    message.role === "user"
      ? questionView(thread, message, isUnanswered && !soFar)
      : answerView(thread, message, question),
    soFar && brokenOffView(thread, { id: requestId, text: message.content, storedAs: message.id }),
  ];
  const ofThePage = [language(), state.route.message, failureOf(message.id), soFar];
  const changedInPlace = [message.sources, message.receipts?.some(({ undoable }) => undoable)]; // in a private chat
  const thumbnails = (message.files ?? []).map(thumbnailOf);
  return memo(
    message,
    [...thumbnails, isIdle, isLast, through, before, after, ...ofThePage, ...changedInPlace],
    describe,
  );
}

function dayLine({ id, at }, before) {
  const isFirstOfItsDay = !before || date(before.at) !== date(at);
  return isFirstOfItsDay && h("p.day", { key: id }, when(at, { dateStyle: "full" }));
}

function questionView(thread, message, isUnanswered) {
  const { conversation } = thread.place;
  const change = () =>
    edit(message.content, t("This takes the place of the message and all that follows it."), (text) =>
      send(conversation, { text, replaces: message.id, through: thread.through }),
    );
  return article(
    message,
    filesView(message.files),
    bubble(message.content),
    isUnanswered &&
      failure(
        t("Not answered"),
        failureOf(message.id)?.error,
        thread.isIdle && button("plain", t("Try again"), () => retry(thread, message)),
      ),
    h(
      "div.tools",
      iconButton("copy", t("Copy"), () => copy(message.content)),
      thread.isIdle && iconButton("edit", t("Edit"), change),
      moreButton(thread.place, message),
    ),
  );
}

function answerView(thread, message, question) {
  const { content, rendered, cut, receipts = [], sources = [] } = message;
  const { conversation } = thread.place;
  const isLatest = thread.isIdle && thread.isLast;
  return article(
    message,
    markdown(rendered),
    lookedUpView(message),
    modelLabel(message),
    receipts.map(receiptView),
    cut &&
      h(
        "div.cut",
        badge(t("Cut short")),
        isLatest && button("quiet", t("Continue"), () => send(conversation, { text: t("Please continue.") })),
      ),
    h(
      "div.tools",
      iconButton("copy", t("Copy"), () => copy(content)),
      isLatest &&
        question && [
          iconButton("retry", t("Regenerate"), () => regenerate(thread, question)),
          otherModelButton((choice) => regenerate(thread, question, choice)),
        ],
      moreButton(thread.place, message),
    ),
    sourcesView(sources),
  );
}

/** What had arrived of an answer when its connection broke. */
const brokenOffView = ({ place, isIdle }, question) =>
  article(
    { id: `to ${question.id}`, role: "assistant" },
    markdown(answerSoFar(question.id)),
    h(
      "div.cut",
      badge(t("Connection lost"), "bad"),
      isIdle && button("quiet", t("Continue"), () => resume(place, question)),
    ),
  );

/** A question that the history does not show yet: with its answer so far, or with why it was not sent. */
export function unsentView({ place, isIdle, through }, question) {
  const asked = { id: question.id, role: "user" };
  if (isWaiting(question) || answerTo(question.id)) {
    const rendered = answerSoFar(question.id) ?? [];
    return [
      article(asked, filesView(question.files), bubble(question.text), h("div.tools")),
      article(
        { id: `to ${question.id}`, role: "assistant" },
        markdown(rendered),
        h("div.tools", dots(t("Thinking"))),
      ),
    ];
  }
  if (answerSoFar(question.id))
    return [
      article(asked, filesView(question.files), bubble(question.text), h("div.tools")),
      brokenOffView({ place, isIdle }, question),
    ];
  const wasOvertaken = question.error?.reason === "conversation_changed"; // by turns that are now shown
  const again = wasOvertaken ? { ...question, through } : question;
  const change = () =>
    edit(
      question.text,
      question.replaces && t("This takes the place of the message and all that follows it."),
      (text) => {
        // The server may have the first wording, though it cannot be reached to show it.
        const first = question.storedAs && { replaces: question.storedAs, through: question.storedAs };
        send(place.conversation, { ...first, ...askedIn(again), text });
        discard(place, question.id);
      },
    );
  return article(
    asked,
    filesView(question.files),
    bubble(question.text),
    failure(
      question.storedAs ? t("Not answered") : t("Not sent"),
      question.error,
      button("quiet.weighty", t("Discard"), () => discard(place, question.id)),
      isIdle && [
        button("quiet", t("Edit"), change),
        button("plain", wasOvertaken ? t("Replace those too") : t("Try again"), () =>
          sendAgain(place, again),
        ),
      ],
    ),
  );
}
