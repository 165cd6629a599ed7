// The address at which other devices and apps reach this omoide.
import { read } from "../core/queries.js";

/** @param {string} url */
const isLoopback = (url) => ["127.0.0.1", "localhost", "[::1]"].includes(new URL(url).hostname);

/** A laptop behind a tunnel has a public origin, even while its own browser is on loopback. */
export function address(path = "") {
  const connector = read("account").value?.connector_url;
  const base = connector && isLoopback(location.href) ? new URL("/v1/", connector) : location.href;
  return new URL(`./${path}`, base).href.replace(/\/$/, "");
}

export const isOnlyHere = () => isLoopback(address());
