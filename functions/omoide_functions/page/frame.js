// @ts-nocheck
// What surrounds the views: the sidebar, which is a drawer on a phone, and the bar at the top.
import { agendaView } from "./agenda/view.js";
import { approvalView } from "./approval.js";
import { conversationList } from "./chat/conversations.js";
import { chatView } from "./chat/view.js";
import { h } from "./core/dom.js";
import { returnFocusTo } from "./core/focus.js";
import { choosePersona } from "./core/session.js";
import { state, update } from "./core/state.js";
import { memoryView } from "./memory/view.js";
import { iconButton, toastView } from "./parts/controls.js";
import { dialogsView, hasOpenDialog } from "./parts/dialogs.js";
import { icon } from "./parts/icons.js";
import { recoveryOffer } from "./settings/recovery.js";
import { settingsView } from "./settings/view.js";
import { signInView } from "./signin.js";
import { t } from "./words/words.js";

const isNarrow = matchMedia("(max-width: 760px)");
isNarrow.onchange = () => update({ drawerOpen: false });

/** A conversation's title stays out of it: the browser's history keeps titles, where no erase reaches. */
export function pageTitle() {
  const titles = { agenda: t("Agenda"), memory: t("Memory"), settings: t("Settings") };
  const title = state.persona && titles[state.route.view];
  return title ? `${title} · omoide` : "omoide";
}

function setDrawer(drawerOpen) {
  if (isNarrow.matches) returnFocusTo([document.querySelector(drawerOpen ? "aside button" : ".bar button")]);
  update({ drawerOpen });
}

export function frame() {
  if (state.session.status !== "in") return [signInView(), dialogsView()];
  if (state.route.view === "connect") return [approvalView(), toastView()];
  const { title, buttons, body } = (
    { agenda: agendaView, memory: memoryView, settings: settingsView }[state.route.view] ?? chatView
  )();
  const close = () => setDrawer(false);
  return [
    sidebar(close),
    state.drawerOpen && h("div.scrim", { onclick: close }),
    h(
      "main",
      { inert: state.drawerOpen },
      h(
        "header.bar",
        isNarrow.matches && iconButton("menu", t("Menu"), () => setDrawer(true)),
        h(
          "div.title",
          h("h1", title),
          isNarrow.matches && state.session.personas.length > 1 && h("small", state.persona.title),
        ),
        buttons,
      ),
      state.notice && noticeView(),
      state.offersRecovery && state.route.view === "chat" && recoveryOffer(),
      h(
        "div.view",
        { key: `${state.session.user} ${state.persona.id}` },
        body,
        !state.drawerOpen && !hasOpenDialog() && toastView(),
      ),
    ),
    dialogsView(),
  ];
}

const noticeView = () =>
  h(
    "div.notice.banner",
    h("p", { role: "alert" }, state.notice()),
    iconButton("close", t("Close"), () => update({ notice: undefined })),
  );

function sidebar(close) {
  const { view, part } = state.route;
  const { user, personas } = state.session;
  const item = (hash, name, label, isCurrent) =>
    h("a.item", { href: hash, "aria-current": isCurrent && "page" }, icon(name), label);
  const onclick = ({ target }) => target.closest("a") && close();
  return h(
    "aside",
    { "data-open": state.drawerOpen, inert: isNarrow.matches && !state.drawerOpen, onclick },
    h(
      "div.brand",
      h("div.ring"),
      h("div", h("b", "omoide"), h("small", t("Signed in as {0}", user))),
      isNarrow.matches && iconButton("close", t("Close"), close),
    ),
    personas.length > 1 &&
      h(
        "select",
        { "aria-label": t("Persona"), onchange: ({ target }) => choosePersona(target.value) },
        personas.map((persona) =>
          h(
            "option",
            { key: persona.id, value: persona.name, selected: persona.id === state.persona.id },
            persona.title,
          ),
        ),
      ),
    h(
      "nav",
      item("#chat", "new", t("New chat"), view === "chat" && !part),
      item("#private", "private", t("Private chat"), view === "private"),
      item("#memory/search", "search", t("Search"), view === "memory" && part === "search"),
      item("#agenda", "agenda", t("Agenda"), view === "agenda"),
      item("#memory", "memory", t("Memory"), view === "memory" && part !== "search"),
    ),
    h("nav.conversations", { "aria-label": t("Conversations") }, conversationList()),
    h("nav", item("#settings", "settings", t("Settings"), view === "settings")),
    state.drawerOpen && !hasOpenDialog() && toastView(),
  );
}
