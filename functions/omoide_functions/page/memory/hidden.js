// @ts-nocheck
// What is hidden, listed by the act that hid it.
import { call } from "../core/api.js";
import { h } from "../core/dom.js";
import { read } from "../core/queries.js";
import { button, iconButton } from "../parts/controls.js";
import { openDialog } from "../parts/dialogs.js";
import { erase, eraseButton, restore, thing } from "../parts/forgetting.js";
import { card, hint, loaded, moreButton, row, whenExactly } from "../parts/layout.js";
import { counted, t } from "../words/words.js";

const FIRST_THINGS = 3;
const thingsOf = ({ facts, messages }) => [...facts, ...messages];

function showAll({ id }) {
  function body() {
    const query = read("hidden", { hide: id });
    return loaded(query, () => [
      h(
        "ul.rows",
        query.pages.flatMap(thingsOf).map((item) => thing(item, eraseButton({ ids: [item.id] }))),
      ),
      moreButton(query),
    ]);
  }
  openDialog({ title: t("Hidden"), body });
}

async function eraseAll({ id }) {
  const ids = [];
  for (let after = ""; after !== null;) {
    const page = await call("GET", "hidden", { hide: id, after });
    ids.push(...[...thingsOf(page), ...page.lines].map((item) => item.id));
    after = page.next;
  }
  await erase({ ids });
}

const hideRow = (hide) =>
  row(
    hide.id,
    [...new Set(thingsOf(hide).map((item) => item.text ?? item.content))]
      .slice(0, FIRST_THINGS)
      .map((text) => h("p.clamped", text)),
    [whenExactly(hide.at), h("span", counted(hide.count))],
    button("quiet", t("Show all"), () => showAll(hide)),
    button("quiet.weighty", t("Restore"), () => restore({ hide: hide.id })),
    iconButton("erase", t("Erase"), () => eraseAll(hide), "quiet.danger.weighty"),
  );

export function hiddenTab() {
  const query = read("hidden", {}, { list: "hides" });
  return card(
    t("Hidden"),
    undefined,
    hint(t("The assistant does not see these until you restore them.")),
    loaded(query, () => [
      h("ul.rows", query.items.map(hideRow)),
      !query.items.length && hint(t("Nothing is hidden.")),
      moreButton(query),
    ]),
  );
}
