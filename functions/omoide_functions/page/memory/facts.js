// @ts-nocheck
// The lists of instructions, facts and ended facts.
import { h } from "../core/dom.js";
import { read } from "../core/queries.js";
import { state, update } from "../core/state.js";
import { button } from "../parts/controls.js";
import { card, hint, loaded, longList } from "../parts/layout.js";
import { t } from "../words/words.js";
import { editFact, factRow } from "./fact.js";

const TYPING_PAUSE_MS = 250;
let pause;

export const readMemory = (fields) => read("memory", fields, { list: "facts", whole: true });

// The server filters, so that a fact is found here by the same words as in a search.
function filterBox() {
  const { filter } = state;
  function oninput({ target }) {
    filter.typed = target.value;
    clearTimeout(pause);
    pause = setTimeout(() => {
      filter.q = filter.typed.trim();
      update();
    }, TYPING_PAUSE_MS);
  }
  const label = t("Filter facts");
  return h("input", {
    type: "search",
    value: filter.typed,
    oninput,
    "aria-label": label,
    placeholder: label,
  });
}

function factsCard(facts) {
  const { q } = state.filter;
  const standingFirst = facts.toReversed().sort((a, b) => Number(b.standing) - Number(a.standing));
  const matches = q && readMemory({ q });
  return card(
    t("Facts"),
    button("plain", t("Add"), () => editFact({})),
    filterBox(),
    h("p.hint", { role: "status" }, matches?.value && t("Found: {0}", matches.items.length)),
    matches
      ? loaded(matches, () => longList("matches", matches.items, factRow))
      : longList("facts", standingFirst, factRow),
    !q && !facts.length && hint(t("Facts appear here as you talk.")),
  );
}

export function factsTab() {
  const memory = readMemory();
  return loaded(memory, ({ ended }) => {
    const { instructions = [], facts = [] } = Object.groupBy(memory.items, (fact) =>
      fact.instruction ? "instructions" : "facts",
    );
    return [
      card(
        t("Instructions"),
        button("plain", t("Add"), () => editFact({ instruction: true })),
        !instructions.length && hint(t("How you want to be answered, such as “Always use metric units”.")),
        longList("instructions", instructions, factRow),
      ),
      factsCard(facts),
      ended.length > 0 &&
        h(
          "details.card",
          h("summary", t("Ended facts")),
          hint(t("The latest that were replaced, or whose last day has passed.")),
          longList("ended", ended, factRow),
        ),
    ];
  });
}
