// @ts-nocheck
// Turning this device's notifications on and off.
import { Problem } from "../core/api.js";
import { write } from "../core/changes.js";
import { read } from "../core/queries.js";
import { button } from "../parts/controls.js";
import { card, hint, loaded } from "../parts/layout.js";
import { t } from "../words/words.js";

const WORKER = "app/sw.js";
// The only policy that the page may make, and it allows only our worker.
const workerUrl = globalThis.trustedTypes?.createPolicy("worker", { createScriptURL: () => WORKER });
const canPush = () => "serviceWorker" in navigator && "PushManager" in window;

async function turnOn(applicationServerKey) {
  // First, since Safari asks only while the tap is fresh.
  if ((await Notification.requestPermission()) !== "granted") throw new Problem({ reason: "not_permitted" });
  let subscription;
  try {
    await navigator.serviceWorker.register(workerUrl?.createScriptURL(WORKER) ?? WORKER, { scope: "app" });
    const { pushManager } = await navigator.serviceWorker.ready;
    await (await pushManager.getSubscription())?.unsubscribe(); // it may be dead, or another user's
    subscription = await pushManager.subscribe({ userVisibleOnly: true, applicationServerKey });
  } catch {
    throw new Problem({ reason: "cannot_subscribe" });
  }
  await write("PUT", "push", { ...subscription.toJSON(), page: location.origin + location.pathname });
}

async function turnOff() {
  await write("DELETE", "push");
  const registration = await navigator.serviceWorker.getRegistration();
  await registration?.unregister();
}

export function notificationsCard() {
  const query = read("push");
  const isOn = query.value?.subscribed && canPush() && Notification.permission === "granted";
  const toggle = isOn
    ? button("plain", t("Turn off"), turnOff)
    : button("plain", t("Turn on"), () => turnOn(query.value.public_key));
  return card(
    t("Notifications"),
    query.value && canPush() && toggle,
    loaded(query, ({ devices }) => [
      hint(isOn ? t("Reminders come to this device.") : t("Reminders do not come to this device.")),
      !devices && hint(t("No device will be notified, so a reminder waits for your next chat.")),
      !canPush() && hint(t("On an iPhone or iPad, add this page to the Home Screen, and open it from there.")),
    ]),
  );
}
