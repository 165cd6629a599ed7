// @ts-nocheck
// Who is signed in, and which persona this tab talks to.
import { call, whenRefused } from "./api.js";
import { allPlaces, dropDraft, hangUp, leaveOutbox } from "./outbox.js";
import { go } from "./router.js";
import { aboutOneMemory, state, update } from "./state.js";
import { t } from "../words/words.js";

export const otherTabs = new BroadcastChannel("omoide");
const AS_ANYONE = { user: "" };
const DEVICES = ["iPhone", "iPad", "Android", "Mac", "Windows", "Linux"];
let latest;

/** Ask the server who the cookie belongs to, and become that user. */
export function loadSession() {
  const fetched = Promise.all(
    ["account", "personas"].map((path) => call("GET", path, { persona: null }, AS_ANYONE)),
  );
  const loading = fetched.then(
    ([account, { personas }]) => (loading === latest ? enter(account, personas.map(withUniqueId)) : latest),
    (error) => (loading === latest ? fail(error) : latest),
  );
  latest = loading;
  return loading;
}
whenRefused(loadSession);

// The server's id tells apart only personas of one name.
const withUniqueId = (persona) => ({ ...persona, id: `${persona.name} ${persona.id}` });

function enter({ user, models }, personas) {
  const isOurs = (place) => place.user === user && personas.some(({ id }) => id === place.personaId);
  allPlaces()
    .filter((place) => !isOurs(place))
    .forEach(dropDraft);
  const name = sessionStorage.getItem("persona") ?? localStorage.getItem("persona");
  const persona = personas.find((each) => each.name === name) ?? personas[0];
  const { persona: before } = state;
  if (before && user === state.session.user && !personas.some((each) => each.name === before.name))
    update({
      notice: () => t("“{0}” has been deleted. You are now talking to “{1}”.", before.title, persona.title),
    });
  if (state.persona && (user !== state.session.user || persona.id !== state.persona.id)) leaveMemory();
  sessionStorage.setItem("persona", persona.name);
  update({ session: { status: "in", user, personas, models }, persona });
}

function fail(error) {
  if (error.status === 401) {
    hangUp();
    leaveOutbox();
    if (state.persona) update({ notice: undefined });
    update({ ...aboutOneMemory(), session: { status: "out" }, persona: undefined, upload: undefined });
  } else if (state.session.status !== "in") {
    update({ session: { status: "failed", error } });
  }
}

function leaveMemory() {
  leaveOutbox();
  update(aboutOneMemory());
  if (!["agenda", "memory", "settings"].includes(state.route.view)) go("", { replace: true });
}

/** The choice holds for this tab, and for tabs that are opened later. */
export function choosePersona(name) {
  for (const storage of [sessionStorage, localStorage]) storage.setItem("persona", name);
  enter(state.session, state.session.personas);
}

export async function signIn(code) {
  const device = DEVICES.find((name) => navigator.userAgent.includes(name)); // so that a lost one's key can be told
  const refusal = await call("POST", "session", { code, device }, AS_ANYONE).then(
    (reply) => void update({ offersRecovery: !reply.has_recovery_key }),
    (error) => error,
  );
  if (refusal && refusal.status !== 401 && state.session.status !== "in") {
    return update({ session: { status: "failed", error: refusal, code } }); // the code may still be good
  }
  await loadSession();
  otherTabs.postMessage("changed");
  return update({ notice: refusal && (() => t("That link has expired or has been used.")) });
}

export async function signOut() {
  await call("DELETE", "session");
  allPlaces().forEach(dropDraft);
  go("", { replace: true });
  otherTabs.postMessage("changed");
  await loadSession();
}
