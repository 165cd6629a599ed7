// @ts-nocheck
// Taking a copy of everything, and erasing a whole memory.
import { call, request } from "../core/api.js";
import { h } from "../core/dom.js";
import { state } from "../core/state.js";
import { button } from "../parts/controls.js";
import { save } from "../parts/files.js";
import { eraseBy } from "../parts/forgetting.js";
import { actions, card, hint } from "../parts/layout.js";
import { t } from "../words/words.js";

/** Write what `omoide export` writes: a line that names the personas, then a line for each page of each. */
async function exportEverything() {
  const { personas } = await call("GET", "personas");
  const line = (value) => new Blob([JSON.stringify(value), "\n"]);
  const lines = [];
  for (const { name } of personas) {
    for (let after = ""; after !== null;) {
      const page = await call("GET", "export", { persona: name, after });
      if (!lines.length) lines.push(line({ omoide_export: page.format, personas }));
      lines.push(line(page));
      after = page.next;
    }
  }
  save("omoide.jsonl", lines, "application/jsonl");
}

async function exportCsv({ name }) {
  const parts = [];
  for (let after = ""; after !== null;) {
    const reply = await request("GET", "history", { persona: name, format: "csv", after });
    parts.push(await reply.blob()); // text() would drop the byte order mark, which Excel needs
    after = reply.headers.get("X-Next");
  }
  save(`omoide-${name}.csv`, parts, "text/csv");
}

export function exportCard() {
  const { persona } = state;
  const eraseAll = () =>
    eraseBy(t("Erase all that “{0}” remembers?", persona.title), (fields) =>
      call("DELETE", "memory", { ...fields, persona: persona.name }),
    );
  return [
    card(
      t("Export"),
      undefined,
      hint(
        t(
          "An export has every persona and its whole memory, hidden things too, and can be imported again. The CSV has this persona's messages, for a spreadsheet.",
        ),
      ),
      actions(
        button("plain", t("Export everything"), exportEverything),
        button("plain", t("Download CSV"), () => exportCsv(persona)),
      ),
    ),
    card(
      t("Start afresh"),
      button("plain.danger.weighty", t("Erase this memory"), eraseAll),
      h("p.hint", t("Erases all that “{0}” remembers. You see how much first.", persona.title)),
    ),
  ];
}
