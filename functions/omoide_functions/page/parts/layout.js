// @ts-nocheck
// Cards, lists, tabs, and how a query looks while it loads or after it fails.
import { h } from "../core/dom.js";
import { href } from "../core/router.js";
import { state, update } from "../core/state.js";
import { explain } from "../words/errors.js";
import { date, t } from "../words/words.js";
import { button } from "./controls.js";

const FIRST_ROWS = 30;
const MORE_ROWS = 100;

export const actions = (...buttons) => h("div.actions", buttons);
export const badge = (text, tone = "plain") => h(`span.badge.${tone}`, text);
export const hint = (...text) => h("p.hint", text);
export const when = (at, options) => h("time", { datetime: at }, date(at, options));
export const whenExactly = (at) => when(at, { dateStyle: "medium", timeStyle: "short" });
export const dots = (label) => h("div.dots", { role: "img", "aria-label": label }, h("i"), h("i"), h("i"));

export const link = (url, label = url) =>
  /^https?:\/\//i.test(url) ? h("a", { href: url, target: "_blank", rel: "noreferrer" }, label) : url;

export const card = (title, extra, ...children) =>
  h("section.card", { key: title, "aria-label": title }, h("div.heading", h("h2", title), extra), children);

/** One thing in a list: its words, what is known of it, and what can be done with it. */
export const row = (key, body, about, ...buttons) =>
  h("li.row", { key, "data-id": key }, h("div.said", body), h("div.about", about), actions(buttons));

export const problem = (error, retry) =>
  h(
    "div.problem",
    { role: "alert" },
    h("p", explain(error)),
    retry && button("plain", t("Try again"), retry),
  );

/** Draw a query's value, once there is one. If it could not be brought up to date, say so. */
export function loaded(query, draw) {
  if (!query.value && !query.error) return dots(t("Loading"));
  return [query.error && problem(query.error, () => query.load()), query.value && draw(query.value)];
}

export const moreButton = (query, label = t("Show more")) =>
  query.hasMore && button("quiet.wide", label, () => query.loadMore(), { key: label });

/** A list that grows on request, so that thousands of things cost no more to draw than the first few. */
export function longList(name, items, draw) {
  const count = state.shownRows[name] ?? FIRST_ROWS;
  const showMore = () => update({ shownRows: { ...state.shownRows, [name]: count + MORE_ROWS } });
  return [
    h("ul.rows", items.slice(0, count).map(draw)),
    items.length > count &&
      button("quiet.wide", t("Show more ({0} left)", items.length - count), showMore, { key: "more" }),
  ];
}

/** A view with tabs, given as { name: [title, draw] }. The first is the default. */
export function tabbed(view, tabs) {
  const current = Object.hasOwn(tabs, state.route.part) ? state.route.part : Object.keys(tabs)[0];
  const tab = ([name, [title]]) =>
    h("a", { href: href(view, name), "aria-current": name === current && "page" }, title);
  const [, draw] = tabs[current];
  return [
    h("nav.tabs", Object.entries(tabs).map(tab)),
    h("div.scroller", { key: current }, h("div.cards", draw())),
  ];
}
