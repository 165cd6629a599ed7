// @ts-nocheck
// What is hidden, listed by the act that hid it.
import { call } from "../core/api.js";
import { h } from "../core/dom.js";
import { read } from "../core/queries.js";
import { button, iconButton } from "../parts/controls.js";
import { openDialog } from "../parts/dialogs.js";
import { erase, eraseButton, restore } from "../parts/forgetting.js";
import { badge, card, hint, loaded, moreButton, row, whenExactly } from "../parts/layout.js";
import { aboutThing, thingsIn } from "../parts/preview.js";
import { counted, t } from "../words/words.js";

const FIRST_THINGS = 3;

const thingRow = (thing) =>
  row(thing.id, h("p.clamped", thing.content), aboutThing(thing), eraseButton({ ids: [thing.id] }));

function showAll({ id }) {
  function body() {
    const query = read("hidden", { hide: id });
    return loaded(query, () => [
      h("ul.rows", query.pages.flatMap(thingsIn).map(thingRow)),
      moreButton(query),
    ]);
  }
  openDialog({ title: t("Hidden"), body });
}

async function eraseAll({ id }) {
  const ids = [];
  for (let after = ""; after !== null;) {
    const page = await call("GET", "hidden", { hide: id, after });
    ids.push(...thingsIn(page).map((item) => item.id));
    after = page.next;
  }
  await erase({ ids });
}

const hideRow = (hide) =>
  row(
    hide.id,
    [...new Set(thingsIn(hide).map(({ content }) => content))]
      .slice(0, FIRST_THINGS)
      .map((text) => h("p.clamped", text)),
    [hide.kind === "replace" && badge(t("Replaced")), whenExactly(hide.at), h("span", counted(hide.count))],
    button("quiet", t("Show all"), () => showAll(hide)),
    button("quiet.weighty", t("Restore"), () => restore({ hide: hide.id })),
    iconButton("erase", t("Erase"), () => eraseAll(hide), "quiet.danger.weighty"),
  );

export function hiddenTab() {
  const query = read("hidden", {}, { list: "hides" });
  return card(
    t("Hidden"),
    undefined,
    hint(
      t(
        "What you hid, and what a new answer or an edit replaced. The assistant does not see these until you restore them.",
      ),
    ),
    loaded(query, () => [
      h("ul.rows", query.items.map(hideRow)),
      !query.items.length && hint(t("Nothing is hidden.")),
      moreButton(query),
    ]),
  );
}
