// @ts-nocheck
// Calling the API, as this tab's user and persona.
import { refuseWhileDrawing, state } from "./state.js";

/** A failure: `code`, and perhaps `reason`, `field` and `limit`. words/errors.js puts it into words. */
export class Problem extends Error {
  constructor(about) {
    super(about.code);
    Object.assign(this, about);
  }
}

let doubtSession = () => {};

/** Have this called when the server no longer knows the tab's user or persona. */
export function whenRefused(listener) {
  doubtSession = listener;
}

const unreachable = () => {
  throw new Problem({ code: "unreachable" });
};

/** Return a successful reply, with its body unread. `user` is whom the cookie must belong to. */
export async function request(
  method,
  path,
  fields = {},
  { signal, user = state.session.user, inQuery = method === "GET" || method === "DELETE" } = {},
) {
  refuseWhileDrawing("send a request");
  const { timeZone: timezone } = Intl.DateTimeFormat().resolvedOptions();
  const given = Object.entries({ persona: state.persona?.name, timezone, ...fields }).filter(
    ([, value]) => value !== undefined && value !== null,
  );
  const reply = await fetch(inQuery ? `${path}?${new URLSearchParams(given)}` : path, {
    method,
    signal,
    cache: "no-store", // or Chrome has it wait, up to 20 seconds, behind a stuck request for the same URL
    headers: {
      "Content-Type": "application/json",
      "X-Omoide": "1",
      ...(user && { "X-Omoide-User": encodeURIComponent(user) }),
    },
    body: inQuery ? undefined : JSON.stringify(Object.fromEntries(given)),
  }).catch(unreachable);
  if (reply.ok) return reply;
  const { error } = await reply.json().catch(() => ({})); // a gateway's own errors need not be JSON
  if (user && ["unauthorized", "wrong_user", "not_found"].includes(error?.code)) doubtSession();
  throw new Problem({ ...error, status: reply.status });
}

export async function call(method, path, fields, options) {
  return (await request(method, path, fields, options)).json().catch(unreachable);
}

/** Yield the name and the data of each server-sent event. EventSource cannot POST. */
export async function* events(path, fields, options) {
  const reply = await request("POST", path, fields, options);
  const reader = reply.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (;;) {
    const { value, done } = await reader.read().catch(unreachable);
    if (done) return;
    const whole = (unfinished + value).split("\n\n");
    unfinished = whole.pop();
    for (const event of whole) {
      const [, name, data] = event.match(/^event: (.*)\ndata: (.*)$/m) ?? [];
      if (name) yield [name, JSON.parse(data)];
    }
  }
}
