// Asking the person whether an app, such as ChatGPT or Claude, may use one of their memories.
import { call } from "./core/api.js";
import { h } from "./core/dom.js";
import { read } from "./core/queries.js";
import { state } from "./core/state.js";
import { button, checkbox, field } from "./parts/controls.js";
import { actions, hint, loaded } from "./parts/layout.js";
import { personaChoice } from "./settings/personas.js";
import { t } from "./words/words.js";

/** @typedef {{ app: string, returns_to: string, verified: boolean }} Asking */

// With several personas, none is chosen for the person.
const choice = { request: "", persona: "", secrets: false };

/** @param {boolean} allow */
async function answer(allow) {
  const reply = await call("POST", "approval", { ...choice, allow });
  location.replace(reply.location); // not by a form, which the page's policy forbids
}

/** @param {Asking} asking */
function question({ app, returns_to: place, verified }) {
  /** @type {{ name: string, title: string }[]} */
  const personas = state.session.personas;
  if (personas.length === 1) choice.persona = personas[0].name;
  return [
    h("h1", t("Connect “{0}” to your memory?", app)),
    h("p", t("Access goes to:"), " ", h("b", place)),
    !verified &&
      h("p.notice", t("omoide cannot check this app's name. Go on only if you just asked it to connect.")),
    field(
      t("Persona"),
      personaChoice(choice, "persona", t("Choose one")),
      t("It can search and read all of this persona's memory, add facts, and hide things. It cannot erase."),
    ),
    checkbox(choice, "secrets", t("Secret notes too")),
    actions(
      button("plain", t("Refuse"), () => answer(false)),
      button("primary.weighty", t("Connect"), () => answer(true), { disabled: !choice.persona }),
    ),
    hint(t("Signed in as {0}", state.session.user)),
    hint(t("To disconnect it later, revoke its key in Settings, under Devices.")),
  ];
}

export function approvalView() {
  const request = state.route.part ?? "";
  if (choice.request !== request) Object.assign(choice, { request, persona: "", secrets: false });
  return h("main.door", h("div.welcome", h("div.ring"), loaded(read("approval", { request }), question)));
}
