// @ts-nocheck
// Linking a Gist, and what state it is in.
import { write } from "../core/changes.js";
import { h } from "../core/dom.js";
import { read } from "../core/queries.js";
import { bound, button, field } from "../parts/controls.js";
import { askFirst, openDialog } from "../parts/dialogs.js";
import { actions, badge, card, hint, link, loaded, problem } from "../parts/layout.js";
import { t } from "../words/words.js";

const SYNC_POLL_MS = 3000;
const NEW_TOKEN = "https://github.com/settings/tokens/new?scopes=gist&description=omoide";

function askForToken(isLinked) {
  openDialog({
    title: t("Link a gist"),
    values: { token: "", from: "" },
    body: ({ values }) => [
      field(
        t("GitHub token"),
        h("input", { type: "password", autocomplete: "off", ...bound(values, "token") }),
        link(NEW_TOKEN, t("Make one that can write gists")),
      ),
      !isLinked &&
        field(
          t("Gist to copy from (optional)"),
          h("input", {
            autocapitalize: "none",
            placeholder: "https://gist.github.com/…",
            ...bound(values, "from"),
          }),
        ),
    ],
    canSubmit: ({ values }) => Boolean(values.token.trim()),
    label: t("Link a gist"),
    action: (values) => write("PUT", "gist", values),
  });
}

const replace = () =>
  askFirst(
    t("Replace the gist?"),
    t("A new secret gist takes its place, at a new address and without its history."),
    t("Replace"),
    () => write("POST", "gist/replace"),
  );

const unlink = () =>
  askFirst(
    t("Unlink the gist?"),
    t("The gist stays on GitHub, where an erase can no longer reach it."),
    t("Unlink"),
    () => write("DELETE", "gist"),
  );

function stateBadge({ state, code }) {
  const faults = {
    token_refused: t("Token refused"),
    gist_missing: t("Gist deleted"),
    gist_public: t("Gist is public"),
    github_unavailable: t("GitHub is not answering"),
  };
  if (state !== "unlinked" && faults[code]) return badge(faults[code], "bad");
  return {
    synced: badge(t("Synced"), "good"),
    pending: badge(t("Waiting to sync")),
    unlinked: badge(t("Not linked")),
  }[state];
}

function gistBody({ state, url, code, exposed, lacked }) {
  if (state === "unlinked") {
    return [
      code && [
        h("p.notice", t("Text that you erased is still to be deleted from the gist that was linked.")),
        problem({ code }),
      ],
      actions(button("plain", t("Link a gist"), () => askForToken(false))),
    ];
  }
  const needsReplacing = exposed || ["gist_missing", "gist_public"].includes(code);
  return [
    url && h("p", link(url)),
    code && problem({ code }),
    exposed &&
      h(
        "p.notice",
        t(
          "A secret, or something that you hid, can still be read in this gist's history. Replace the gist to be rid of it.",
        ),
      ),
    lacked > 0 &&
      h(
        "p.notice",
        t(
          "A line that one of your saves lacked was kept, and is marked in the gist. Delete it again if you meant to.",
        ),
      ),
    actions(
      code === "token_refused" && button("primary", t("Enter a new token"), () => askForToken(true)),
      needsReplacing && button("primary", t("Replace the gist"), replace),
      button("plain", t("Sync now"), () => write("POST", "sync")),
      button("plain.danger.weighty", t("Unlink"), unlink),
    ),
  ];
}

export function gistCard() {
  const memory = read("memory");
  if (memory.value?.gist.state === "pending" && !memory.value.gist.code) memory.loadSoon(SYNC_POLL_MS);
  return card(
    "Gist",
    h("span", { role: "status" }, memory.value && stateBadge(memory.value.gist)),
    hint(
      t(
        "Keeps the summaries and facts in a secret gist that you can edit. Anyone with its URL can read it, and its history.",
      ),
    ),
    loaded(memory, ({ gist }) => gistBody(gist)),
  );
}
