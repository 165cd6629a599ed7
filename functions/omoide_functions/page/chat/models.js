// Choosing a model and an effort for one question, and showing what wrote an answer and what it looked up.
import { h } from "../core/dom.js";
import { state, update } from "../core/state.js";
import { bound, field, iconButton } from "../parts/controls.js";
import { openDialog } from "../parts/dialogs.js";
import { t } from "../words/words.js";

/** @typedef {{ model?: string, effort?: string }} Choice  fields of POST /ask; a blank one is the usual */

/** @returns {Record<string, string>} */
const efforts = () => ({ "": t("Usual"), low: t("Low"), medium: t("Medium"), high: t("High") });

/** Return the models by their fields' values. The first is the one that answers if none is chosen. */
function models() {
  const names = [state.persona.model, ...state.session.models].filter(Boolean);
  const [usual = t("Usual"), ...others] = new Set(names);
  return Object.fromEntries([["", usual], ...others.map((name) => [name, name])]);
}

/** @type {(values: Record<string, string>, name: string, labels: Record<string, string>) => unknown} */
const select = (values, name, labels) =>
  h(
    "select",
    { name, oninput: bound(values, name).oninput },
    Object.entries(labels).map(([value, label]) =>
      h("option", { key: value, value, selected: value === values[name] }, label),
    ),
  );

/** @type {(title: string, label: string, before: Choice, action: (choice: Choice) => unknown) => unknown} */
const choose = (title, label, before, action) =>
  openDialog({
    title,
    label,
    action,
    showsNoMemory: true,
    values: { model: "", effort: "", ...before },
    body: (/** @type {{ values: Record<string, string> }} */ { values }) => [
      field(t("Model"), select(values, "model", models())),
      field(t("Effort"), select(values, "effort", efforts()), t("More effort takes longer, and costs more.")),
    ],
  });

/** The button beside Send. */
export const nextModelButton = () =>
  iconButton("model", t("Model and effort"), () =>
    choose(t("For the next message"), t("Use"), state.nextModel, (nextModel) => update({ nextModel })),
  );

/** What has been chosen for the next message, if anything. */
export function nextModelView() {
  const { model, effort } = state.nextModel;
  const words = [model, effort && t("Effort: {0}", efforts()[effort])].filter(Boolean).join(" · ");
  const remove = iconButton("close", t("Remove {0}", words), takeNextModel);
  return words && h("ul.next-model", h("li", h("span", words), remove));
}

/** @returns {Choice} what was chosen for this message. The one after it goes to the usual model again. */
export function takeNextModel() {
  const choice = state.nextModel;
  update({ nextModel: {} });
  return choice;
}

/** @param {(choice: Choice) => unknown} regenerate */
export const otherModelButton = (regenerate) =>
  iconButton("model", t("Try another model"), () =>
    choose(t("Try another model"), t("Regenerate"), {}, regenerate),
  );

/** @param {{ model?: string }} answer */
export const modelLabel = ({ model }) => model && h("small.model", model);

/** @param {{ queries?: string[], links?: { title: string, url: string }[] }} answer */
export const lookedUpView = ({ queries = [], links = [] }) =>
  queries.length + links.length > 0 &&
  h(
    "div.looked-up",
    queries.length > 0 && h("p", t("Searched the web for: {0}", queries.join(" · "))),
    h(
      "ul",
      links
        .filter(({ url }) => URL.canParse(url))
        .map(({ title, url }) =>
          h("li", h("a", { href: url, target: "_blank", rel: "noreferrer" }, title), " ", new URL(url).host),
        ),
    ),
  );
