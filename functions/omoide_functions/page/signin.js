// @ts-nocheck
// What shows until someone is signed in.
import { h } from "./core/dom.js";
import { loadSession, signIn } from "./core/session.js";
import { state } from "./core/state.js";
import { field, guarded, toastView } from "./parts/controls.js";
import { dots, hint, problem } from "./parts/layout.js";
import { languageChoice } from "./settings/general.js";
import { t } from "./words/words.js";

export function signInView() {
  const { status, error, code } = state.session;
  const body = {
    loading: () => dots(t("Loading")),
    failed: () => problem(error, () => (code ? signIn(code) : loadSession())),
    out: signInForm,
  }[status];
  return h("main.door", h("div.welcome", h("div.ring"), body()), toastView());
}

// An app on an iPhone's home screen opens no links, and has cookies of its own, so a link can be pasted.
function signInForm() {
  const submit = guarded(({ target }) => signIn(target.elements.link.value.split("#").at(-1).trim()));
  const onsubmit = (event) => {
    event.preventDefault();
    submit(event);
  };
  return [
    h("h1", t("Sign in with a link")),
    h("p", t("On a device that is signed in, open Settings, then Devices, and scan its QR code.")),
    h(
      "form",
      { onsubmit },
      field(
        t("Or paste the link here"),
        h("input", { name: "link", required: true, autocomplete: "off", autocapitalize: "none" }),
      ),
      h("button.primary", t("Sign in")),
    ),
    state.notice && h("p.problem", { role: "alert" }, state.notice()),
    hint(t("A recovery key can be pasted in place of the link.")),
    hint(t("Whoever runs this omoide can make a link with:"), " ", h("code", "omoide signin")),
    languageChoice(),
  ];
}
