// Stored pictures and documents: showing, opening and saving them. A picture is only ever drawn on a canvas,
// and anything else only downloaded, so no file can run as a part of this page.
import { request } from "../core/api.js";
import { h } from "../core/dom.js";
import { read } from "../core/queries.js";
import { t } from "../words/words.js";
import { button } from "./controls.js";
import { openDialog } from "./dialogs.js";

/** @typedef {{ id?: string, name: string, type?: string, size?: number }} ListedFile  unsent, it has no id */

const THUMBNAIL_PIXELS = 320;
const LARGEST_THUMBNAILED = 5_000_000; // in bytes, all of which a thumbnail has to fetch

/** @type {(name: string, parts: BlobPart[], type: string) => void} */
export function save(name, parts, type) {
  const href = URL.createObjectURL(new Blob(parts, { type }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** @type {(blob: Blob) => Promise<string>} */
export const base64 = (blob) =>
  new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result).split(",").at(-1) ?? "");
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(blob);
  });

/** @type {(file: ListedFile) => Promise<Blob>} */
const fetchFile = async ({ id }) => (await request("GET", `files/${id}`)).blob();

/** @type {(picture: ImageBitmap, name: string) => unknown} */
const canvas = (picture, name) =>
  h("canvas.picture", {
    width: picture.width,
    height: picture.height,
    role: "img",
    "aria-label": name,
    /** @type {(node: HTMLCanvasElement, drawn: { isNew: boolean }) => unknown} */
    ondraw: (node, { isNew }) => isNew && node.getContext("2d")?.drawImage(picture, 0, 0),
  });

/** @param {ListedFile} file */
export async function openFile(file) {
  const blob = await fetchFile(file);
  const download = () => save(file.name, [blob], "application/octet-stream");
  const picture = blob.type.startsWith("image/") && (await createImageBitmap(blob).catch(() => undefined));
  if (!picture) download();
  else
    openDialog({
      title: file.name,
      body: () => canvas(picture, file.name),
      label: t("Download"),
      action: download,
    });
}

/**
 * Return a stored picture's thumbnail, once it has come.
 * @param {ListedFile} file
 * @returns {ImageBitmap | undefined}
 */
export function thumbnailOf(file) {
  if (!file.id || !file.type?.startsWith("image/") || Number(file.size) > LARGEST_THUMBNAILED)
    return undefined;
  const small = async () =>
    createImageBitmap(await fetchFile(file), { resizeWidth: THUMBNAIL_PIXELS, resizeQuality: "high" });
  /** @type {{ value?: ImageBitmap }} */
  const query = read(`files/${file.id}`, {}, { get: async () => query.value ?? small() }); // it never changes
  return query.value;
}

/** @param {ListedFile} file */
function fileView(file) {
  const thumbnail = thumbnailOf(file);
  if (!file.id) return h("li", h("span", file.name));
  const open = () => openFile(file);
  return h(
    "li",
    { key: file.id },
    thumbnail
      ? button("thumbnail", canvas(thumbnail, file.name), open, {})
      : button("file", file.name, open, {}),
  );
}

/** @param {ListedFile[]} [files]  a question's */
export const filesView = (files = []) => files.length > 0 && h("ul.files", files.map(fileView));
