// @ts-nocheck
// One fact: its row, where it came from, and correcting it.
import { editPlan, factPath } from "../agenda/plan.js";
import { call } from "../core/api.js";
import { changed, write } from "../core/changes.js";
import { h } from "../core/dom.js";
import { read } from "../core/queries.js";
import { go, href } from "../core/router.js";
import { bound, button, checkbox, field, iconButton, toast } from "../parts/controls.js";
import { closeDialog, openDialog } from "../parts/dialogs.js";
import { openFile } from "../parts/files.js";
import { forgettingButtons } from "../parts/forgetting.js";
import { badge, loaded, row, when, whenExactly } from "../parts/layout.js";
import { date, speaker, t } from "../words/words.js";

const planned = (on) =>
  on.includes("T") ? date(on, { dateStyle: "medium", timeStyle: "short" }) : date(`${on}T00:00`);

const about = (fact) => [
  fact.standing && !fact.instruction && badge(t("Standing"), "good"),
  fact.secret && badge(t("Secret")),
  fact.review && badge(t("To review"), "bad"),
  fact.app && h("span", t("Noted by {0}", fact.app)),
  when(fact.at),
  fact.notify && badge(t("Reminder"), "good"),
  fact.on && h("span", t("Planned: {0}", planned(fact.on))),
  fact.until && h("span", t("Last day: {0}", date(`${fact.until}T00:00`))),
  fact.ended && h("span", t("Ended: {0}", date(fact.ended))),
];

const quote = (fact) => fact.quote && fact.quote !== fact.text && h("q", fact.quote);

export const factRow = (fact) =>
  row(
    fact.id,
    button("source", [h("span", fact.text), quote(fact)], () => showFact(fact.id)),
    about(fact),
    !fact.ended && fact.app && button("plain", t("Confirm"), () => write("PUT", factPath(fact.id), { base: fact.version })),
    !fact.ended && iconButton("edit", t("Correct"), () => editFact(fact)),
    forgettingButtons(fact),
  );

/** Lead to where a message was said. One that was typed into the notes has no conversation, but its note. */
export function messageLink({ id, conversation, content, file }, ...body) {
  if (file) return button("source", body, () => openFile(file));
  async function showNote() {
    const { facts, ended } = await call("GET", "memory", { q: content.slice(0, 200) });
    const fact = [...facts, ...ended].find(({ sources }) => sources.includes(id));
    if (fact) showFact(fact.id);
    else go(href("memory", "summary"));
  }
  return conversation
    ? h("a.source", { href: href("chat", conversation, id) }, body)
    : button("source", body, showNote);
}

export function showFact(id) {
  function saidIn(dialog, message) {
    const body = [
      h("span.about", h("b", speaker(message)), whenExactly(message.at)),
      h("span.said.clamped", message.content),
    ];
    function open() {
      closeDialog(dialog);
      go(href("chat", message.conversation, message.id));
    }
    return h("li", button("source", body, open));
  }
  const details = (dialog, fact) => [
    h("p.said.count", fact.text),
    h("div.about", about(fact)),
    !fact.ended && button("plain", fact.on ? t("Change the plan") : t("Set a date"), () => editPlan(fact)),
    fact.quote && [h("h3", t("From your words")), h("p.said", h("q", fact.quote))],
    h(
      "ul.sources",
      fact.said.filter(({ conversation }) => conversation).map((message) => saidIn(dialog, message)),
    ),
    fact.versions.length > 1 && [
      h("h3", t("Versions")),
      h(
        "ul.rows",
        fact.versions.map((version, n) => row(n, version.text, whenExactly(version.at))),
      ),
    ],
  ];
  openDialog({
    title: t("Fact"),
    body: (dialog) => loaded(read(factPath(id)), (fact) => details(dialog, fact)),
  });
}

/** Correct a fact, or without an `id` add one. */
export function editFact({ id, version, text = "", standing = false, instruction = false, secret = false }) {
  const adding = instruction ? t("Add an instruction") : t("Add a fact");
  const atFirst = { text, standing, instruction, secret };
  let current; // as it is since it was changed elsewhere

  async function correct(values) {
    const edited = Object.entries(values).filter(([name, value]) => value !== atFirst[name]);
    try {
      await write("PUT", factPath(id), { ...Object.fromEntries(edited), base: current?.version ?? version });
    } catch (error) {
      if (error.reason === "fact_changed")
        [current] = await Promise.all([call("GET", factPath(id)), changed()]);
      throw error;
    }
  }

  // A mark that is not ticked is left out: sent as false, `secret` would vouch that the text holds none.
  const add = (values) =>
    write("POST", "facts", Object.fromEntries(Object.entries(values).filter(([, value]) => value)));

  openDialog({
    title: id ? t("Correct") : adding,
    values: { ...atFirst },
    body: ({ values }) => [
      current &&
        h(
          "div.notice",
          h("div", h("small", t("It now says")), h("p.said", current.text)),
          h("div.about", about(current)),
        ),
      field(t("Text"), h("textarea", { rows: 3, ...bound(values, "text") })),
      checkbox(values, "instruction", t("Instruction"), t("The assistant is told to follow it.")),
      !values.instruction &&
        checkbox(values, "standing", t("Standing"), t("It is kept in mind in every answer.")),
      checkbox(values, "secret", t("Secret"), t("It stays out of the Gist.")),
    ],
    canSubmit: ({ values }) => Boolean(values.text.trim()),
    async action(values) {
      await (id ? correct(values) : add(values));
      toast(t("Saved."));
    },
  });
}
