// @ts-nocheck
// The box that a message is written in.
import { h } from "../core/dom.js";
import { changeDraft, draftAt, isWaiting, placeOf, PRIVATE } from "../core/outbox.js";
import { go } from "../core/router.js";
import { state } from "../core/state.js";
import { filePicker, iconButton, isConverting, toast } from "../parts/controls.js";
import { dots } from "../parts/layout.js";
import { explain } from "../words/errors.js";
import { t } from "../words/words.js";
import { attach, namesOnTheirWay } from "./attaching.js";
import { nextModelButton, nextModelView, takeNextModel } from "./models.js";
import { send, stop } from "./sending.js";

const MAX_BYTES = 100_000;
const TOO_LONG = { code: "too_large", reason: "too_many_bytes", field: "text", limit: MAX_BYTES };
const hasMouse = matchMedia("(pointer: fine)");

const ONLY_FILES = "📎"; // as the server writes it
const KINDS = "image/jpeg,image/png,image/webp,image/gif,application/pdf,text/*,.md,.csv,.tsv,.json,.log";

/** Attach what was dropped or pasted to the chat on the screen, or else to a new one. */
function attachFrom(event, { files }) {
  const { view, part } = state.route;
  if (!files.length) return;
  event.preventDefault(); // or the browser would leave the page, to show a dropped file
  if (!state.persona || state.dialogs.length) return;
  if (view !== "chat" && view !== "private") go("#chat");
  attach(placeOf(view === "private" ? PRIVATE : (view === "chat" && part) || undefined), [...files]);
}

addEventListener("dragover", (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
addEventListener("drop", (event) => attachFrom(event, event.dataTransfer));
addEventListener("paste", (event) => {
  // Word and Excel copy a picture of the text along with it.
  const isText = ["text/plain", "text/html"].every((type) => event.clipboardData.types.includes(type));
  if (!isText) attachFrom(event, event.clipboardData);
});

function fileChip(place, file, position) {
  const remove = () => changeDraft(place, ({ files }) => ({ files: files.toSpliced(position, 1) }));
  return h("li", h("span", file.name), iconButton("close", t("Remove {0}", file.name), remove));
}

export function composer(place) {
  const draft = draftAt(place);
  const waiting = draft.unsent.find(isWaiting);
  const isBlank = !draft.text.trim() && !draft.files.length;
  const coming = namesOnTheirWay(place);

  function submit() {
    if (coming.length) toast(t("Wait until the files are attached."));
    if (waiting || isBlank || coming.length) return;
    if (new Blob([draft.text]).size > MAX_BYTES) {
      toast(explain(TOO_LONG));
      return;
    }
    send(place.conversation, {
      text: draft.text.trim() ? draft.text : ONLY_FILES,
      ...(draft.files.length && { files: draft.files }),
      ...takeNextModel(),
    });
    changeDraft(place, () => ({ text: "", files: [] }));
  }

  // A touch screen has no Shift+Enter, so there Return makes a new line.
  function onkeydown(event) {
    const sends = hasMouse.matches ? !event.shiftKey : event.ctrlKey || event.metaKey;
    if (event.key !== "Enter" || !sends || isConverting(event)) return;
    event.preventDefault();
    submit();
  }

  const placeholder =
    place.conversation === PRIVATE ? t("Ask without being remembered") : t("Tell me, or ask");
  const box = h("textarea", {
    key: String(place.conversation),
    rows: 1,
    value: draft.text,
    "aria-label": t("Message"),
    placeholder,
    oninput: ({ target }) => changeDraft(place, () => ({ text: target.value })),
    onkeydown,
    ondraw: (node, { isNew }) => isNew && hasMouse.matches && node.focus(), // a phone would raise its keyboard
  });
  return h(
    "div.composer",
    draft.files.length + coming.length > 0 &&
      h(
        "ul.files",
        draft.files.map((file, position) => fileChip(place, file, position)),
        coming.map((name) => h("li", h("span", name), dots(t("Attaching")))),
      ),
    nextModelView(),
    h(
      "div.box",
      filePicker(
        (open) => iconButton("attach", t("Attach a picture or a document"), open),
        (files) => attach(place, files),
        { multiple: true, accept: !hasMouse.matches && KINDS }, // by which an iPhone turns HEIC into JPEG
      ),
      !hasMouse.matches &&
        !draft.text && // whose room it would take
        filePicker(
          (open) => iconButton("camera", t("Take a photo"), open),
          (files) => attach(place, files),
          { accept: "image/jpeg", capture: "environment" },
        ),
      h("div.growing", { "data-text": draft.text.slice(0, 2000) || placeholder }, box),
      nextModelButton(),
      waiting
        ? iconButton("stop", t("Stop"), () => stop(place, waiting), "primary.weighty")
        : iconButton("send", t("Send"), submit, isBlank ? "primary.idle" : "primary"),
    ),
  );
}
