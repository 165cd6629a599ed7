// @ts-nocheck
// The language, and signing out.
import { h } from "../core/dom.js";
import { signOut } from "../core/session.js";
import { state, update } from "../core/state.js";
import { button } from "../parts/controls.js";
import { askFirst } from "../parts/dialogs.js";
import { card, hint } from "../parts/layout.js";
import { language, t } from "../words/words.js";
import { personasCard } from "./personas.js";

const LANGUAGES = { en: "English", ja: "日本語" };

export function languageChoice() {
  const choose = (lang) => () => {
    localStorage.setItem("language", lang);
    update();
  };
  return h(
    "div.segments",
    Object.entries(LANGUAGES).map(([lang, name]) =>
      button("quiet", name, choose(lang), { lang, "aria-pressed": String(lang === language()) }),
    ),
  );
}

const askToSignOut = () =>
  askFirst(
    t("Sign out?"),
    t(
      "Unsent text on this device is deleted. To sign in again you will need a new link, from another device that is signed in or from whoever runs this omoide.",
    ),
    t("Sign out"),
    signOut,
  );

export const generalTab = () => [
  personasCard(),
  h("section.card", h("div.heading", h("h2", t("Language")), languageChoice())),
  card(
    t("Keep it on your home screen"),
    undefined,
    hint(
      t(
        "On an iPhone, tap Share, then Add to Home Screen. On Android or a computer, choose Install in the browser's menu.",
      ),
    ),
  ),
  card(
    t("Account"),
    button("plain", t("Sign out"), askToSignOut),
    hint(t("Signed in as {0}", state.session.user)),
  ),
];
