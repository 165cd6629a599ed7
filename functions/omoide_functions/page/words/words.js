// @ts-nocheck
// The page's language. The English words are in the code, and are the keys of the Japanese ones.
import { AGENDA } from "./japanese/agenda.js";
import { CHAT } from "./japanese/chat.js";
import { COMMON } from "./japanese/common.js";
import { ERRORS } from "./japanese/errors.js";
import { MEMORY } from "./japanese/memory.js";
import { SETTINGS } from "./japanese/settings.js";

const JAPANESE = { ...AGENDA, ...CHAT, ...COMMON, ...ERRORS, ...MEMORY, ...SETTINGS };

export const language = () =>
  localStorage.getItem("language") ?? (navigator.language.startsWith("ja") ? "ja" : "en");
const locale = () => (navigator.language.startsWith(language()) ? navigator.language : language());

/** Translate a text, and put the values in place of {0}, {1} and so on. */
export function t(text, ...values) {
  const translated = (language() === "ja" && JAPANESE[text]) || text;
  return translated.replace(/\{(\d)\}/g, (_, n) =>
    typeof values[n] === "number" ? number(values[n]) : values[n],
  );
}

export const number = (value, options) => value.toLocaleString(locale(), options);

const dateFormats = new Map(); // making one costs more than drawing a message does

export function date(at, options = { dateStyle: "medium" }) {
  const key = JSON.stringify([locale(), options]);
  if (!dateFormats.has(key)) dateFormats.set(key, new Intl.DateTimeFormat(locale(), options));
  return dateFormats.get(key).format(new Date(at));
}

export const speaker = ({ role, kind = role, file, name = file?.name, app }) =>
  (app && t("Noted by {0}", app)) ||
  name ||
  ({ user: t("You"), assistant: t("Assistant"), line: t("Summary"), title: t("Title") }[kind] ?? t("Fact"));

export const counted = ({ messages, facts, parts, files }) =>
  t("Messages: {0} · Facts: {1}", messages, facts) +
  (files ? t(" · Files: {0}", files) : "") +
  (parts ? t(" · Parts of messages: {0}", parts) : "");
