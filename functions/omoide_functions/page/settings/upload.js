// @ts-nocheck
// Sending a file to import, in pieces, and following the server's work on it.
import { call } from "../core/api.js";
import { changed } from "../core/changes.js";
import { read, reloadQueries } from "../core/queries.js";
import { state, update } from "../core/state.js";
import { base64 } from "../parts/files.js";

const POLL_MS = 1000;
const TRIES = 3; // for each piece: a phone's connection comes and goes

async function sendPiece(path, data, tries = TRIES) {
  try {
    await call("PUT", path, { data });
  } catch (error) {
    if (tries === 1 || error.status < 500) throw error;
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    await sendPiece(path, data, tries - 1);
  }
}

/** Send the file, and have it read. `options` say what it leaves unclear: its dates, or that it is a summary. */
export async function sendFile(file, options) {
  const sending = { file, progress: 0, isSending: true };
  update({ upload: sending });
  try {
    const {
      id,
      pieces,
      piece_bytes: size,
    } = await call("POST", "uploads", { name: file.name, size: file.size, ...options });
    for (let n = 0; n < pieces && state.upload === sending; n += 1) {
      await sendPiece(`uploads/${id}/pieces/${n}`, await base64(file.slice(n * size, (n + 1) * size)));
      sending.progress = (n + 1) / pieces;
      update();
    }
    await (state.upload === sending ? call("POST", `uploads/${id}/read`) : call("DELETE", `uploads/${id}`));
  } finally {
    await reloadQueries();
    sending.isSending = false;
    update();
  }
}

/** Return the query for the user's upload. While it is shown and the server is at work, it is kept current. */
export function readUpload() {
  const query = read("uploads");
  const isWorking = () => ["reading", "importing"].includes(query.value?.uploads[0]?.state);
  if (isWorking()) query.loadSoon(POLL_MS, () => isWorking() || changed());
  return query;
}

addEventListener("beforeunload", (event) => {
  if (state.upload?.isSending) event.preventDefault();
});
