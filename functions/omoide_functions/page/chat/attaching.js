// Attaching files to a draft. Each is sent ahead and checked at once, so that a bad one holds up no other.
// A private chat's stay in the tab, and go with each of its questions.
import { call, Problem } from "../core/api.js";
import { changeDraft, draftAt, PRIVATE } from "../core/outbox.js";
import { update } from "../core/state.js";
import { toast } from "../parts/controls.js";
import { base64 } from "../parts/files.js";
import { explain } from "../words/errors.js";
import { t } from "../words/words.js";

/**
 * @typedef {import("../core/outbox.js").Place} Place
 * @typedef {import("../core/outbox.js").Attached} Attached
 */

const MAX_FILES = 10;
const MAX_FILE_BYTES = 25 * 2 ** 20;
const PIECE_BYTES = 3 * 2 ** 20;
const PHOTO = { pixels: 3_200_000, side: 7800, quality: 0.85 }; // by area, so that a long screenshot stays legible
const LARGEST_PNG = 1_000_000; // beyond that it is a photo, and JPEG suits it better

/** @type {Set<{ place: Place, name: string }>} */
const onTheirWay = new Set();

/** @type {(reason: string) => Problem} */
const refusal = (reason) => new Problem({ code: "invalid_input", field: "files", reason });

/** @type {(place: Place) => string[]} */
export const namesOnTheirWay = ({ personaId, conversation }) =>
  [...onTheirWay]
    .filter(({ place }) => place.personaId === personaId && place.conversation === conversation)
    .map(({ name }) => name);

/**
 * @param {Place} place
 * @param {File[]} files
 */
export async function attach(place, files) {
  const room = MAX_FILES - draftAt(place).files.length - namesOnTheirWay(place).length;
  const queue = files.map((file) => ({ place, file, name: file.name }));
  queue.slice(0, room).forEach((each) => onTheirWay.add(each));
  update();
  const refused = [];
  for (const each of queue) {
    try {
      if (draftAt(place).files.length >= MAX_FILES) throw refusal("too_many_files");
      const attached = await checked(place, await prepared(each.file));
      changeDraft(place, (draft) => ({ files: [...draft.files, attached] }));
    } catch (error) {
      refused.push(t("“{0}” was not attached. {1}", each.name, explain(error)));
    }
    onTheirWay.delete(each);
    update();
  }
  if (refused.length) toast(refused.join(" "));
}

/** @type {(file: File) => Promise<File>} */
async function prepared(file) {
  const start = String.fromCharCode(...new Uint8Array(await file.slice(0, 12).arrayBuffer()));
  const isPhoto = /^(\xff\xd8\xff|\x89PNG|RIFF....WEBP|....ftyp(hei|mif1|avif))/s.test(start);
  const ready = isPhoto ? await redrawn(file, start) : file;
  if (ready.size > MAX_FILE_BYTES) throw refusal("file_too_large");
  if (!ready.size) throw refusal("empty");
  return ready;
}

/**
 * Return a picture upright and small. Only its pixels are copied, so not where or when it was taken.
 * @param {File} file
 * @param {string} start  its first bytes
 */
async function redrawn(file, start) {
  const picture = await createImageBitmap(file).catch(() => {
    throw refusal(start.includes("ftyp") ? "other_kind" : "damaged"); // only Safari reads HEIC
  });
  const { width, height } = picture;
  const scale = Math.min(1, Math.sqrt(PHOTO.pixels / (width * height)), PHOTO.side / Math.max(width, height));
  const canvas = new OffscreenCanvas(Math.ceil(width * scale), Math.ceil(height * scale));
  const context = /** @type {OffscreenCanvasRenderingContext2D} */ (canvas.getContext("2d"));
  Object.assign(context, { fillStyle: "white", imageSmoothingQuality: "high" });
  context.fillRect(0, 0, canvas.width, canvas.height);
  context.drawImage(picture, 0, 0, canvas.width, canvas.height);
  picture.close();
  const png = start.includes("PNG") && (await canvas.convertToBlob({ type: "image/png" }));
  if (png && png.size <= LARGEST_PNG) return new File([png], file.name);
  const jpeg = await canvas.convertToBlob({ type: "image/jpeg", quality: PHOTO.quality });
  return new File([jpeg], file.name.replace(/\.(png|webp|hei[cf]|avif)$/i, ".jpg"));
}

/** @type {(place: Place, file: File) => Promise<Attached>} */
async function checked(place, file) {
  const { name } = file;
  /** @type {(fields: object) => Promise<unknown>} */
  const check = (fields) => call("POST", "files/check", { name, persona: place.persona, ...fields }, place);
  if (place.conversation === PRIVATE) {
    if (file.size <= PIECE_BYTES) await check({ data: await base64(file) });
    return { name, blob: file };
  }
  const pieces = await sendPieces(place, file);
  await check({ pieces });
  return { name, pieces };
}

/** @type {(place: Place, blob: Blob) => Promise<string[]>} */
async function sendPieces(place, blob) {
  const pieces = [];
  for (let start = 0; start < blob.size; start += PIECE_BYTES) {
    const data = await base64(blob.slice(start, start + PIECE_BYTES));
    pieces.push((await call("POST", "files/pieces", { data, persona: place.persona }, place)).piece);
  }
  return pieces;
}

/**
 * Return a private question's `files` for POST /ask: in the request itself, as far as they fit.
 * @param {Place} place
 * @param {{ name: string, blob: Blob }[]} files
 */
export async function sentPrivately(place, files) {
  const sent = [];
  let room = PIECE_BYTES;
  for (const { name, blob } of files) {
    room -= blob.size;
    sent.push(
      room < 0 ? { name, pieces: await sendPieces(place, blob) } : { name, data: await base64(blob) },
    );
  }
  return sent;
}
