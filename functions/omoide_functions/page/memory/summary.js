// @ts-nocheck
// The summary, line by line.
import { write } from "../core/changes.js";
import { h } from "../core/dom.js";
import { bound, button, field, toast } from "../parts/controls.js";
import { openDialog } from "../parts/dialogs.js";
import { badge, card, hint, loaded, row } from "../parts/layout.js";
import { t } from "../words/words.js";
import { readMemory } from "./facts.js";

function edit({ summary, version }) {
  openDialog({
    title: t("Summary"),
    values: { summary },
    body: ({ values }) =>
      field(t("One point on each line"), h("textarea", { rows: 12, ...bound(values, "summary") })),
    async action(values) {
      await write("PUT", "summary", { ...values, base: version }); // so that what changed meanwhile is kept
      toast(t("Saved."));
    },
  });
}

function lineRow({ id, text, author, secret }) {
  const toggle = () => write("PUT", `lines/${encodeURIComponent(id)}`, { secret: !secret });
  return row(
    id,
    text,
    [author === "person" && badge(t("Written by you"), "good"), secret && badge(t("Secret"))],
    button("quiet", secret ? t("Not secret") : t("Mark secret"), toggle, { key: "secret" }),
  );
}

export const summaryTab = () =>
  loaded(readMemory(), (memory) =>
    card(
      t("Summary"),
      button("plain", t("Edit"), () => edit(memory)),
      hint(
        memory.lines.length
          ? t("The assistant sees this in every answer. It never changes a line that you wrote.")
          : t("A summary appears after a few exchanges."),
      ),
      h("ul.rows.lines", memory.lines.map(lineRow)),
      memory.pending > 0 && hint(t("Messages still to be summarized: {0}", memory.pending)),
    ),
  );
