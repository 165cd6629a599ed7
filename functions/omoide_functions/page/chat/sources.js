// @ts-nocheck
// What an answer drew on from the memory, and what it changed there.
import { write } from "../core/changes.js";
import { h } from "../core/dom.js";
import { messageLink, showFact } from "../memory/fact.js";
import { button, toast } from "../parts/controls.js";
import { when } from "../parts/layout.js";
import { speaker, t } from "../words/words.js";

export function receiptView(receipt) {
  async function undo() {
    const { receipt: done } = await write("POST", "undo", { receipt: receipt.id });
    Object.assign(receipt, { text: done.text, undoable: false }); // for one that no query will bring again
    toast(t("Undone."));
  }
  return h(
    "div.receipt",
    { key: receipt.id },
    h("p.said", receipt.text),
    receipt.undoable && button("plain.weighty", t("Undo"), undo),
  );
}

function sourceView(source) {
  const body = [
    h("span.about", h("b", speaker(source)), when(source.at)),
    h("span.said.clamped", source.content),
  ];
  return h(
    "li",
    source.kind === "fact" ? button("source", body, () => showFact(source.id)) : messageLink(source, body),
  );
}

export function sourcesView(sources) {
  const { facts = [], messages = [] } = Object.groupBy(sources, ({ kind }) =>
    kind === "fact" ? "facts" : "messages",
  );
  const list = h("ul", [...facts, ...messages].map(sourceView));
  return sources.length > 0 && h("details.sources", h("summary", t("Sources ({0})", sources.length)), list);
}
