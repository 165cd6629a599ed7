// @ts-nocheck
// Importing a history: choosing the file, its preview, its progress, and taking it back.
import { call } from "../core/api.js";
import { write } from "../core/changes.js";
import { h } from "../core/dom.js";
import { read } from "../core/queries.js";
import { state, update } from "../core/state.js";
import { bound, button, field, filePicker, toast } from "../parts/controls.js";
import { openDialog } from "../parts/dialogs.js";
import { eraseBy } from "../parts/forgetting.js";
import { actions, badge, card, hint, loaded, problem, row, whenExactly } from "../parts/layout.js";
import { counted, date, number, t } from "../words/words.js";
import { readUpload, sendFile } from "./upload.js";

const PROGRESS_POLL_MS = 5000;

const sourceName = (source) =>
  ({
    chatgpt: "ChatGPT",
    claude: "Claude",
    gemini: "Gemini",
    csv: "CSV",
    omoide: "omoide",
    text: t("Plain text"),
    document: t("A document"),
  })[source] ?? t("A list of messages");

const skippedName = (reason) =>
  ({
    do_not_remember: t("Chats marked not to be remembered"),
    unreadable: t("Records that could not be read"),
    other_versions: t("Other versions of edited messages"),
    media: t("Pictures, sound and other files"),
    tools: t("Tool calls"),
    system: t("System messages"),
    other_activity: t("Other activity"),
    outdated_memories: t("Saved memories that were later changed"),
    empty: t("Empty messages"),
    project_files: t("Project files"),
  })[reason] ?? t("Other things");

const progress = (label, value, cancel) => [
  h("label.progress", label, h("progress", { max: 1, value })),
  actions(button("plain", t("Cancel"), cancel)),
];

const totals = (counts) =>
  h(
    "dl.totals",
    counts.map(([name, count]) => h("div", h("dt", name), h("dd", number(count)))),
  );
const chooseFile = () =>
  filePicker(
    (open) => button("plain", t("Choose a file"), open),
    ([file]) => sendFile(file),
  );

/** Whoever chose the file by keyboard is still in this card, and goes on with Enter. */
function takeFocus(node, { isNew }) {
  const { activeElement: focused, body } = document;
  if (isNew && (focused === body || node.closest(".card").contains(focused))) node.focus();
}

function previewView(upload, discard) {
  const { source, conversations, messages, facts, lines, files, from, to } = upload.found;
  const { personas, instructions, skipped, unreadable } = upload.found;
  const counts = [
    [t("Conversations"), conversations],
    [t("Messages"), messages],
    [t("Facts"), facts],
    [t("Summary lines"), lines],
    [t("Pictures and documents"), files],
  ];
  const file = state.upload?.file;
  const mayBeSummary = source === "document" && file && !/^image\/|pdf$/.test(file.type);
  return [
    h("p", h("b", sourceName(source)), from && h("small", `${date(from)} – ${date(to)}`)),
    totals(counts.filter(([, count]) => count)),
    hint(t("It goes into: {0}", (personas.length ? personas : [upload.persona]).join(", "))),
    instructions.length > 0 && [
      h("h3", t("The model will follow these. Import them only if they are yours.")),
      h(
        "ul.bullets",
        instructions.map((text) => h("li", text)),
      ),
    ],
    skipped.length > 0 && [
      h("h3", t("Left out")),
      h(
        "ul.bullets",
        skipped.map(({ reason, count }) => h("li", `${skippedName(reason)}: ${number(count)}`)),
        unreadable
          .filter(({ title }) => title)
          .map(({ title }) => h("li", t("Could not be read: {0}", title))),
      ),
    ],
    actions(
      button("primary", t("Import"), () => write("POST", `uploads/${upload.id}/import`), {
        ondraw: takeFocus,
      }),
      mayBeSummary && button("plain", t("It is a summary of me"), () => sendFile(file, { summary: true })),
      button("plain", t("Cancel"), discard),
    ),
  ];
}

function askForDate(file) {
  openDialog({
    title: t("Give a date"),
    values: { date: "" },
    body: ({ values }) =>
      field(t("When these were said"), h("input", { type: "date", ...bound(values, "date") })),
    canSubmit: ({ values }) => Boolean(values.date),
    label: t("Next"),
    action: (values) => sendFile(file, values),
  });
}

const remedies = (file) => ({
  needs_date: button("primary", t("Give a date"), () => askForDate(file)),
  ambiguous_date: [
    button("primary", t("Day first"), () => sendFile(file, { date_order: "day-first" })),
    button("primary", t("Month first"), () => sendFile(file, { date_order: "month-first" })),
  ],
});

/** Say what came of a file, unless that has since been taken back. */
function outcomeView({ imported, known, import: id }, imports) {
  if (imported && !imports.some((each) => each.id === id)) return undefined;
  if (!imported && known)
    return h("p.count", { role: "status" }, t("All of this file had been imported before."));
  return [
    h("p.count", { role: "status" }, t("Imported: {0}", imported)),
    known > 0 && hint(t("Messages that were here already: {0}", known)),
  ];
}

function uploadView(upload, imports) {
  const discard = () => write("DELETE", `uploads/${upload.id}`);
  const file = state.upload?.file;
  if (state.upload?.isSending)
    return progress(t("Sending {0}", file.name), state.upload.progress, () => update({ upload: undefined }));
  switch (upload?.state) {
    case "reading":
      return progress(t("Reading the file"), upload.progress, discard);
    case "ready":
      return previewView(upload, discard);
    case "importing":
      return progress(t("Importing. You can close this page."), upload.progress, discard);
    case "done":
      return [outcomeView(upload, imports), actions(chooseFile())];
    case "uploading":
      return [hint(t("The last file was not sent whole. Choose it again.")), actions(chooseFile())];
    case "failed":
      return [problem(upload.error), actions(file && remedies(file)[upload.error.reason], chooseFile())];
    default:
      return actions(chooseFile());
  }
}

function takeBack({ id }) {
  // In the body, since the token of a large preview is too long for a URL.
  const send = (fields) => call("DELETE", `imports/${encodeURIComponent(id)}`, fields, { inQuery: false });
  return eraseBy(t("Take this import back?"), async (fields) => {
    const first = await send(fields);
    if (!fields.confirm) return first;
    let last = first;
    while (!last.done) last = await send({ confirm: true });
    return { ...last, count: first.count, done: last.destroyed };
  });
}

const personaTitles = (names) =>
  names.map((name) => state.session.personas.find((each) => each.name === name)?.title ?? name).join(", ");

const importRow = (done) =>
  row(
    done.id,
    [h("b", sourceName(done.source)), " ", done.partial && badge(t("Stopped partway"), "bad")],
    [h("span", t("Into: {0}", personaTitles(done.personas))), whenExactly(done.at), h("span", counted(done))],
    button("quiet.danger.weighty", t("Take back"), () => takeBack(done)),
  );

async function offerSummarizing() {
  const cost = await call("POST", "summarize/imports");
  const { messages, calls, input_tokens: tokens, embedding_tokens: embedded, days } = cost;
  if (!messages) return toast(t("No imported message is waiting for that."));
  return openDialog({
    title: t("Draw facts from imports"),
    body: () => [
      h(
        "p",
        t(
          "Imported messages can already be recalled. This also reads them for facts, the summary and search by meaning, in the background, at a cost.",
        ),
      ),
      totals([
        [t("Messages"), messages],
        [t("Model calls"), calls],
        [t("Input tokens"), tokens],
        ...(embedded ? [[t("Tokens to embed"), embedded]] : []),
        [t("Days"), days],
      ]),
    ],
    label: t("Start"),
    action: () => write("POST", "summarize/imports", { confirm: true }),
  });
}

/** Offer to take notes from what was imported, and then show how far that has got. */
function notesView() {
  const memory = read("memory");
  const { held = 0, pending = 0, to_embed: toEmbed = 0 } = memory.value ?? {};
  if (pending + toEmbed > 0) memory.loadSoon(PROGRESS_POLL_MS);
  return [
    held > 0 && hint(t("Messages that no notes were taken from yet: {0}", held)),
    pending > 0 && hint(t("Messages still to be summarized: {0}", pending)),
    toEmbed > 0 && hint(t("Messages not yet searchable by meaning: {0}", toEmbed)),
    actions(button(held ? "primary" : "plain", t("Draw facts from imports"), offerSummarizing)),
  ];
}

export function importCard() {
  const imports = read("imports").value?.imports ?? [];
  return card(
    t("Import"),
    undefined,
    hint(
      t(
        "Bring your history from ChatGPT, Claude or Gemini: choose the zip as it came. You see what it holds first, and the file is deleted once it has been read.",
      ),
    ),
    loaded(readUpload(), ({ uploads }) => uploadView(uploads[0], imports)),
    h("ul.rows", imports.map(importRow)),
    imports.length > 0 && notesView(),
  );
}
