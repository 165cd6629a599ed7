// @ts-nocheck
// Signing another device in, keys, and how to connect Siri and apps.
import { call } from "../core/api.js";
import { write } from "../core/changes.js";
import { h } from "../core/dom.js";
import { read } from "../core/queries.js";
import { state } from "../core/state.js";
import { bound, button, checkbox, copyable, field, iconButton } from "../parts/controls.js";
import { askFirst, openDialog } from "../parts/dialogs.js";
import { actions, badge, card, hint, loaded, row } from "../parts/layout.js";
import { recoveryCard } from "./recovery.js";
import { usersCard } from "./users.js";
import { date, t } from "../words/words.js";
import { address, isOnlyHere } from "./address.js";
import { personaChoice } from "./personas.js";

const KEYS_POLL_MS = 3000; // while another device is being signed in

const onlyHereNotice = () =>
  isOnlyHere() &&
  h(
    "p.notice",
    t("This omoide runs on this computer, so other devices cannot reach it. For a phone, deploy it, or serve it with --public-url."),
  );

function qrCode(rows) {
  const squares = rows.flatMap((cells, y) => cells.map((isDark, x) => (isDark ? `M${x} ${y}h1v1h-1z` : "")));
  return h(
    "svg.qr",
    { viewBox: `0 0 ${rows.length} ${rows.length}`, role: "img", "aria-label": t("QR code") },
    h("path", { d: squares.join("") }),
  );
}

async function showSignInLink() {
  const { code, expires_in: seconds } = await call("POST", "signin");
  const url = `${address("app")}#${code}`;
  const { rows } = await call("POST", "qr", { text: url });
  openDialog({
    title: t("Sign another device in"),
    body() {
      read("keys").loadSoon(KEYS_POLL_MS);
      return [
        qrCode(rows),
        h(
          "p",
          t(
            "Scan this with its camera, or open the link there. It works once, within {0} minutes.",
            seconds / 60,
          ),
        ),
        copyable(url, t("Link")),
        onlyHereNotice(),
      ];
    },
  });
}

function addKey(label = "") {
  openDialog({
    title: t("Add a key"),
    values: { label, persona: "", secrets: false, isFull: false },
    body: ({ values }) => [
      field(t("What will use it"), h("input", { placeholder: "Siri", ...bound(values, "label") })),
      field(
        t("Persona"),
        personaChoice(values, "persona", t("All personas")),
        t("Choose one for a device or an app that is not yours alone."),
      ),
      values.persona
        ? checkbox(values, "secrets", t("Secret notes too"))
        : checkbox(
            values,
            "isFull",
            t("Full access"),
            t("It can also erase, export, and manage keys. Siri and chat apps do not need this."),
          ),
    ],
    label: t("Add"),
    async action(values) {
      const { key } = await write("POST", "keys", {
        label: values.label,
        persona: values.persona || null, // never this tab's by default
        secrets: values.secrets || !values.persona,
        scope: values.isFull && !values.persona ? "full" : "chat",
      });
      openDialog({
        title: t("Your new key"),
        body: () => [h("p", t("Copy it now. It is shown only once.")), copyable(key, t("Key"))],
        showsNoMemory: true,
      });
    },
  });
}

function renameKey(path, label) {
  openDialog({
    title: t("Rename"),
    values: { label },
    body: ({ values }) => field(t("Name"), h("input", bound(values, "label"))),
    canSubmit: ({ values }) => Boolean(values.label.trim()),
    action: (values) => write("PUT", path, values),
  });
}

function keyRow({ id, label, scope, persona, secrets, created, last_used: lastUsed, current }) {
  const name = label.replace(/^browser\b/, t("Browser")).replace(/^recovery$/, t("Recovery key")) || t("Unnamed");
  const path = `keys/${encodeURIComponent(id)}`;
  const revoke = () =>
    askFirst(t("Revoke “{0}”?", name), t("Whatever uses this key stops working at once."), t("Revoke"), () =>
      write("DELETE", path),
    );
  return row(
    id,
    h("b", name),
    [
      current && badge(t("This device"), "good"),
      badge(scope === "chat" ? t("Chat only") : t("Full access")),
      persona && badge(t("Only {0}", state.session.personas.find((each) => each.name === persona)?.title)),
      !secrets && badge(t("No secret notes")),
      h("span", t("Added: {0}", date(created))),
      h(
        "span",
        lastUsed
          ? t("Last used: {0}", date(lastUsed, { dateStyle: "medium", timeStyle: "short" }))
          : t("Never used"),
      ),
    ],
    iconButton("edit", t("Rename"), () => renameKey(path, label && name)),
    !current && button("quiet.danger.weighty", t("Revoke"), revoke),
  );
}

const guide = (title, ...children) => h("details.card", h("summary", title), onlyHereNotice(), children);

const siriGuide = () =>
  guide(
    t("Talk through Siri"),
    h(
      "p",
      t("Add a key. Then, in the Shortcuts app, make a shortcut of these actions, and say its name to Siri."),
    ),
    h(
      "ol.steps",
      h("li", t("Dictate Text.")),
      h(
        "li",
        t("Get Contents of URL, with this address and the method POST."),
        copyable(address("ask"), t("Address")),
      ),
      h(
        "li",
        t(
          "In that action, add the header Authorization. Its value is the word Bearer, a space, and your key.",
        ),
      ),
      h(
        "li",
        t(
          "Give it a JSON body of three text fields: text is Dictated Text, voice is true, and timezone is {0}.",
          Intl.DateTimeFormat().resolvedOptions().timeZone,
        ),
      ),
      h("li", t("Get Dictionary Value for speech, in Contents of URL.")),
      h("li", t("Speak Text, with Dictionary Value.")),
    ),
    actions(button("plain", t("Add a key for Siri"), () => addKey("Siri"))),
  );

const connectorAddress = (url) =>
  url && [
    h("p", t("In ChatGPT or Claude, add a connector with this address. It needs no key: you approve it here.")),
    copyable(url, t("Address")),
  ];

const appsGuide = () =>
  guide(
    t("Use it from other apps"),
    connectorAddress(read("account").value?.connector_url),
    h(
      "p",
      t("In an app that speaks OpenAI's API, give this base URL and a key. The model is a persona's name."),
    ),
    copyable(address(), t("Address")),
    h(
      "p",
      t(
        "In an app that takes MCP servers, add this address, with the header Authorization: Bearer and a key.",
      ),
    ),
    copyable(address("mcp"), t("Address")),
  );

export const devicesTab = () => [
  card(t("Sign another device in"), button("plain", t("Show QR code"), showSignInLink)),
  card(
    t("Keys"),
    button("plain", t("Add"), () => addKey()),
    hint(t("Each device and app has a key of its own. Revoke one that is lost.")),
    loaded(read("keys"), ({ keys }) => h("ul.rows", keys.toReversed().map(keyRow))),
  ),
  recoveryCard(),
  usersCard(),
  siriGuide(),
  appsGuide(),
];
