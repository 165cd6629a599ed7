// @ts-nocheck
// The box that a message is written in.
import { Problem } from "../core/api.js";
import { h } from "../core/dom.js";
import { changeDraft, draftAt, isWaiting, PRIVATE } from "../core/outbox.js";
import { filePicker, iconButton, isConverting, toast } from "../parts/controls.js";
import { explain } from "../words/errors.js";
import { t } from "../words/words.js";
import { nextModelButton, nextModelView, takeNextModel } from "./models.js";
import { send, stop } from "./sending.js";

const MAX_BYTES = 100_000;
const TOO_LONG = { code: "too_large", reason: "too_many_bytes", field: "text", limit: MAX_BYTES };
const hasMouse = matchMedia("(pointer: fine)");

/** Return the message with each file after it, fenced by more backticks than the file has in a row. */
function withFiles({ text, files }) {
  const fenced = (file) => {
    const longest = (file.text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
    const fence = "`".repeat(longest + 1);
    return `${file.name}\n${fence}\n${file.text.trimEnd()}\n${fence}`;
  };
  return [text, ...files.map(fenced)].filter((part) => part.trim()).join("\n\n");
}

const isTooLong = (draft) => new Blob([withFiles(draft)]).size > MAX_BYTES;

async function attach(place, files) {
  for (const file of files) {
    if (file.size > MAX_BYTES) throw new Problem(TOO_LONG);
    const bytes = await file.arrayBuffer();
    let text;
    try {
      text = new TextDecoder("utf-8", { fatal: true }).decode(bytes);
    } catch {
      throw new Problem({ code: "invalid_input", reason: "not_utf8" });
    }
    changeDraft(place, (draft) => ({ files: [...draft.files, { name: file.name, text }] }));
  }
}

function fileChip(place, file, position) {
  const remove = () => changeDraft(place, ({ files }) => ({ files: files.toSpliced(position, 1) }));
  return h("li", h("span", file.name), iconButton("close", t("Remove {0}", file.name), remove));
}

export function composer(place) {
  const draft = draftAt(place);
  const waiting = draft.unsent.find(isWaiting);
  const isBlank = !draft.text.trim() && !draft.files.length;

  function submit() {
    if (waiting || isBlank) return;
    if (isTooLong(draft)) {
      toast(explain(TOO_LONG));
      return;
    }
    send(place.conversation, { text: withFiles(draft), ...takeNextModel() });
    changeDraft(place, () => ({ text: "", files: [] }));
  }

  // A touch screen has no Shift+Enter, so there Return makes a new line.
  function onkeydown(event) {
    const sends = hasMouse.matches ? !event.shiftKey : event.ctrlKey || event.metaKey;
    if (event.key !== "Enter" || !sends || isConverting(event)) return;
    event.preventDefault();
    submit();
  }

  function ondrop(event) {
    if (!event.dataTransfer.files.length) return;
    event.preventDefault();
    attach(place, [...event.dataTransfer.files]).catch((error) => toast(explain(error)));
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
    { ondrop },
    draft.files.length > 0 &&
      h(
        "ul.files",
        draft.files.map((file, position) => fileChip(place, file, position)),
      ),
    nextModelView(),
    h(
      "div.box",
      filePicker(
        (open) => iconButton("attach", t("Attach a text file"), open),
        (files) => attach(place, files),
        { multiple: true },
      ),
      h("div.growing", { "data-text": draft.text.slice(0, 2000) || placeholder }, box),
      nextModelButton(),
      waiting
        ? iconButton("stop", t("Stop"), () => stop(place, waiting), "primary.weighty")
        : iconButton("send", t("Send"), submit, isBlank ? "primary.idle" : "primary"),
    ),
  );
}
