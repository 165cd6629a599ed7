// The recovery key: a full key, kept somewhere safe, that signs a browser in when every device is lost.
import { write } from "../core/changes.js";
import { h } from "../core/dom.js";
import { returnFocusTo } from "../core/focus.js";
import { update } from "../core/state.js";
import { button, copyable } from "../parts/controls.js";
import { openDialog } from "../parts/dialogs.js";
import { actions, card, hint } from "../parts/layout.js";
import { t } from "../words/words.js";

const stopOffering = () => update({ offersRecovery: false });

function decline() {
  if (matchMedia("(pointer: fine)").matches)
    returnFocusTo([...document.querySelectorAll(".composer textarea")]);
  stopOffering();
}

async function makeRecoveryKey() {
  const { key } = await write("POST", "keys", { label: "recovery", scope: "full", persona: null });
  stopOffering();
  openDialog({
    title: t("Your recovery key"),
    body: () => [
      h("p", t("Keep it in a password manager. It is shown only once, and opens your whole memory.")),
      copyable(key, t("Key")),
    ],
    showsNoMemory: true,
  });
}

export const recoveryOffer = () =>
  h(
    "div.notice.banner",
    h("p", t("A recovery key lets you back in if you lose this device.")),
    actions(button("plain", t("Make one"), makeRecoveryKey), button("quiet", t("Not now"), decline)),
  );

export const recoveryCard = () =>
  card(
    t("Recovery key"),
    button("plain", t("Make one"), makeRecoveryKey),
    hint(t("If you lose every device, paste it in place of a sign-in link. It is listed among the keys.")),
  );
