// For the operator: who uses this omoide, and inviting one more.
import { write } from "../core/changes.js";
import { h } from "../core/dom.js";
import { read } from "../core/queries.js";
import { bound, button, copyable, field } from "../parts/controls.js";
import { openDialog } from "../parts/dialogs.js";
import { card, hint, loaded } from "../parts/layout.js";
import { t } from "../words/words.js";
import { address } from "./address.js";

const DAY_SECONDS = 24 * 3600;

/** @param {{name: string}} values */
async function invite({ name }) {
  const { user, code, expires_in: seconds } = await write("POST", "users", { name: name.trim() });
  openDialog({
    title: t("Invitation for {0}", user),
    body: () => [
      h("p", t("Send them this link. It works once, within {0} days.", seconds / DAY_SECONDS)),
      copyable(`${address("app")}#${code}`, t("Link")),
    ],
    showsNoMemory: true,
  });
}

function askWhom() {
  const values = { name: "" };
  openDialog({
    title: t("Invite someone"),
    values,
    body: () => field(t("Name"), h("input", { autocapitalize: "none", ...bound(values, "name") })),
    canSubmit: () => Boolean(values.name.trim()),
    label: t("Invite"),
    action: invite,
  });
}

/** @param {{users: string[]}} listed */
const names = ({ users }) => h("p", users.join(", "));

export const usersCard = () =>
  read("account").value?.operator &&
  card(
    t("Users"),
    button("plain", t("Invite"), askWhom),
    hint(t("Each has a memory of their own, and uses this omoide's model.")),
    loaded(read("users"), names),
  );
