// @ts-nocheck
// Adding, editing and deleting personas.
import { call } from "../core/api.js";
import { changed, write } from "../core/changes.js";
import { h } from "../core/dom.js";
import { state } from "../core/state.js";
import { bound, button, checkbox, field, iconButton, toast } from "../parts/controls.js";
import { openDialog } from "../parts/dialogs.js";
import { eraseBy } from "../parts/forgetting.js";
import { badge, card, hint, row } from "../parts/layout.js";
import { t } from "../words/words.js";

const pathOf = (name) => `personas/${encodeURIComponent(name.trim())}`;

/** A choice of one of the personas, or of none, which has this label. */
export const personaChoice = (values, name, none) =>
  h(
    "select",
    bound(values, name),
    [{ name: "", title: none }, ...state.session.personas].map((persona) =>
      h("option", { key: persona.name, value: persona.name, selected: persona.name === values[name] }, persona.title),
    ),
  );

function edit(old = {}) {
  const { title = "", prompt = "", model = "", temperature = "", look_up = true } = old;
  const body = ({ values }) => [
    field(t("Name"), h("input", bound(values, "title"))),
    !old.name &&
      field(
        t("Start with what another knows"),
        personaChoice(values, "from", t("Nothing")),
        t("Its standing facts and instructions are copied, but no secret ones."),
      ),
    field(
      t("Character"),
      h("textarea", { rows: 6, ...bound(values, "prompt") }),
      t("Who it is, and how it speaks."),
    ),
    field(t("Model (optional)"), h("input", { autocapitalize: "none", ...bound(values, "model") })),
    field(
      t("Temperature (optional)"),
      h("input", { inputmode: "decimal", ...bound(values, "temperature") }),
      t("From 0, the most predictable, to 2."),
    ),
    checkbox(values, "look_up", t("Look things up on the web"), t("Where the model's provider can search.")),
  ];
  async function action(values) {
    // A PUT replaces, and not every field is shown. `base` makes it fail if another device got there first.
    const fields = {
      ...old,
      ...values,
      model: values.model.trim(),
      base: old.version ?? "new",
      persona: null,
    };
    await write("PUT", pathOf(old.name ?? values.title), fields).catch(async (error) => {
      if (error.status === 409) await changed();
      throw error;
    });
    if (values.from) await write("POST", `${pathOf(values.title)}/copy`, { from: values.from });
    toast(t("Saved."));
  }
  openDialog({
    title: old.title ?? t("New persona"),
    values: { from: "", title, prompt, model, temperature: String(temperature), look_up },
    body,
    canSubmit: ({ values }) => Boolean(values.title.trim()),
    action,
  });
}

function personaRow(persona) {
  const remove = () =>
    eraseBy(t("Delete “{0}” and its memory?", persona.title), (fields) =>
      call("DELETE", pathOf(persona.name), { ...fields, persona: null }),
    );
  return row(
    persona.id,
    [h("b", persona.title), h("p.hint.clamped", persona.prompt)],
    persona.id === state.persona.id && badge(t("In use"), "good"),
    iconButton("edit", t("Edit"), () => edit(persona)),
    persona.name !== "default" && iconButton("erase", t("Delete"), remove, "quiet.danger.weighty"),
  );
}

export const personasCard = () =>
  card(
    t("Personas"),
    button("plain", t("Add"), () => edit()),
    hint(t("Each persona has a memory of its own.")),
    h("ul.rows", state.session.personas.map(personaRow)),
  );
