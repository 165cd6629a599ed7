// @ts-nocheck
// Searching the history by words, or reading it from a date on.
import { call } from "../core/api.js";
import { h } from "../core/dom.js";
import { read } from "../core/queries.js";
import { state, update } from "../core/state.js";
import { button, field } from "../parts/controls.js";
import { erase, forgettingButtons, hide } from "../parts/forgetting.js";
import {
  actions,
  badge,
  card,
  hint,
  loaded,
  longList,
  moreButton,
  row,
  whenExactly,
} from "../parts/layout.js";
import { counted, date, speaker, t } from "../words/words.js";
import { factRow, messageLink } from "./fact.js";
import { readMemory } from "./facts.js";

const PAGE = 50;
const CONTEXT_CHARACTERS = 200;

/** The server counts in code points, where a string's own methods count UTF-16 units. */
function highlighted({ content, excerpt = content.slice(0, 2 * CONTEXT_CHARACTERS), highlights = [] }) {
  const characters = [...excerpt];
  const edges = [0, ...highlights.flat(), characters.length];
  return edges.slice(1).map((end, n) => {
    const text = characters.slice(edges[n], end).join("");
    return n % 2 ? h("mark", text) : text;
  });
}

const neighbour = (message) =>
  message && h("span.context", `${speaker(message)}: ${message.content.slice(0, CONTEXT_CHARACTERS)}`);

const messageRow = (message) =>
  row(
    message.id,
    messageLink(
      message,
      neighbour(message.before),
      h("span.hit", highlighted(message)),
      neighbour(message.after),
    ),
    [
      h("b", speaker(message)),
      whenExactly(message.at),
      message.title && h("span.place", message.title),
      message.near_in_meaning && badge(t("Near in meaning")),
    ],
    forgettingButtons(message),
  );

function results(q, from) {
  const [query, memory] = [read("search", { q, from, limit: PAGE }, { list: "results" }), readMemory({ q })];
  async function forgetAll(forget, facts) {
    const listed = [...facts, ...query.items];
    for (let after = query.pages.at(-1).next; after;) {
      const page = await call("GET", "search", { q, from, limit: PAGE, after });
      listed.push(...page.results);
      after = page.next;
    }
    await forget({ ids: [...new Set(listed.map(({ id }) => id))], found: true }, { searched: q });
  }
  function dropDate() {
    state.search.from = "";
    update();
  }
  function found({ total, total_is_exact: isExact }, facts) {
    return [
      total + facts.length > 0 &&
        h(
          "div.card.found",
          h(
            "div.heading",
            h("span.hint", counted({ messages: total, facts: facts.length })),
            actions(
              button("quiet.weighty", t("Hide all"), () => forgetAll(hide, facts)),
              button("quiet.danger.weighty", t("Erase all"), () => forgetAll(erase, facts)),
            ),
          ),
        ),
      facts.length > 0 && card(t("Facts"), undefined, longList("found", facts, factRow)),
      card(
        t("Messages"),
        h("p.hint", { role: "status" }, isExact ? t("Found: {0}", total) : t("Found: {0} or more", total)),
        h("ul.rows", query.items.map(messageRow)),
        moreButton(query),
      ),
    ];
  }
  return [
    from &&
      h(
        "div.notice",
        h("p", t("Only messages from {0} on.", date(from))),
        button("plain", t("Any date"), dropDate),
      ),
    loaded(query, (page) => loaded(memory, ({ ended }) => found(page, [...memory.items, ...ended]))),
  ];
}

function historyFrom(from) {
  const query = read("history", { from, limit: PAGE }, { list: "messages" });
  return card(
    t("Messages"),
    undefined,
    loaded(query, () => [
      h("ul.rows", query.items.map(messageRow)),
      !query.items.length && hint(t("Nothing was said from that day on.")),
      moreButton(query),
    ]),
  );
}

export function searchTab() {
  const { search } = state;
  function onsubmit(event) {
    event.preventDefault();
    search.q = search.typed.trim();
    update();
  }
  function type({ target }) {
    search.typed = target.value;
    if (!search.typed.trim()) search.q = "";
    update();
  }
  function jump({ target }) {
    Object.assign(search, { from: target.value, q: target.value ? "" : search.q });
    update();
  }
  const from = search.from >= "1900" ? `${search.from}T00:00` : undefined; // a year is typed a digit at a time
  return [
    h(
      "form.card.search",
      { role: "search", onsubmit },
      field(
        t("Words to find"),
        h("input", { type: "search", enterkeyhint: "search", value: search.typed, oninput: type }),
      ),
      field(
        t("Jump to a date"),
        h("input", { type: "date", max: "2999-12-31", value: search.from, oninput: jump }),
      ),
      h("button.primary", t("Search")),
    ),
    search.q ? results(search.q, from) : from && historyFrom(from),
  ];
}
