// @ts-nocheck
// Tokens by day, as a chart and as a table.
import { h } from "../core/dom.js";
import { read } from "../core/queries.js";
import { card, hint, loaded } from "../parts/layout.js";
import { date, number, t } from "../words/words.js";

const DAYS = 30;
const DAY_MS = 86_400_000;
const KINDS = ["input_tokens", "output_tokens", "calls"];
const sums = (rows) => KINDS.map((kind) => rows.reduce((sum, row) => sum + row[kind], 0));
const dayName = (day, month = "short") => date(day, { month, day: "numeric", timeZone: "UTC" });

// Positions are percentages, so that the chart fills any width while its labels keep their size.
function chart(days) {
  const most = Math.max(4, ...days.map(({ counts: [input, output] }) => input + output));
  const step = 10 ** Math.floor(Math.log10(most / 2));
  const top = 2 * step * Math.ceil(most / 2 / step);
  const y = (tokens) => `${100 - (100 * tokens) / top}%`;
  const x = (n) => `${(100 * n) / days.length}%`;
  const bar = (kind, n, from, tokens) =>
    h(`rect.${kind}`, { x: x(n + 0.15), width: x(0.7), y: y(from + tokens), height: y(top - tokens) });
  return h(
    "div.chart",
    h(
      "svg",
      { role: "img", "aria-label": t("Tokens by day. The table below has the figures.") },
      [0, top / 2, top].map((tokens) => [
        h("line", { x2: "100%", y1: y(tokens), y2: y(tokens) }),
        h(
          "text",
          { x: -8, y: y(tokens), dy: 4, "text-anchor": "end" },
          number(tokens, { notation: "compact" }),
        ),
      ]),
      days.map(({ day, counts: [input, output] }, n) => [
        input + output > 0 && [bar("input", n, 0, input), bar("output", n, input, output)],
        n % 7 === 1 &&
          h("text", { x: x(n + 0.5), y: "100%", dy: 20, "text-anchor": "middle" }, dayName(day, "numeric")),
      ]),
    ),
  );
}

export function usageTab() {
  // The server counts days in the account's time zone, which need not be this browser's.
  const [usage, account] = [read("usage", { days: DAYS }), read("account", { timezone: null })];
  return loaded(usage, ({ usage: rows }) => loaded(account, ({ timezone }) => usageCards(rows, timezone)));
}

function usageCards(rows, timezone) {
  const today = Date.parse(new Date().toLocaleDateString("sv", { timeZone: timezone })); // Swedish dates are ISO
  // A call is counted on the day that it was where it was made, which may be tomorrow here.
  const counted = rows.map(({ day }) => Date.parse(day));
  const [first, last] = [Math.min(today - (DAYS - 1) * DAY_MS, ...counted), Math.max(today, ...counted)];
  const days = Array.from({ length: (last - first) / DAY_MS + 1 }, (_, n) => {
    const day = new Date(first + n * DAY_MS).toISOString().slice(0, 10);
    return { day, counts: sums(rows.filter((row) => row.day === day)) };
  });
  const names = [t("Input tokens"), t("Output tokens"), t("Model calls")];
  return [
    card(
      t("Last {0} days, all personas", DAYS),
      undefined,
      h(
        "dl.totals",
        sums(rows).map((sum, n) => h("div", h(`dt.${KINDS[n]}`, names[n]), h("dd", number(sum)))),
      ),
      chart(days),
    ),
    card(t("By day"), undefined, rows.length ? table(days) : hint(t("Nothing here"))),
  ];
}

function table(days) {
  const heading = (name) => h("th", { scope: "col" }, name);
  const line = ({ day, counts }) =>
    h(
      "tr",
      h("th", { scope: "row" }, dayName(day)),
      counts.map((count) => h("td", number(count))),
    );
  const used = days.filter(({ counts }) => counts.some(Boolean)).reverse();
  return h(
    "div.table",
    h(
      "table",
      h("thead", h("tr", [t("Day"), t("Input"), t("Output"), t("Calls")].map(heading))),
      h("tbody", used.map(line)),
    ),
  );
}
