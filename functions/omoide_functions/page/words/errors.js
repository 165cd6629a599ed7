// @ts-nocheck
// Failures, in the page's own words. The server's `message` is for programmers: it is in English, and names
// fields, bytes and commands.
import { t } from "./words.js";

const fieldName = (field) =>
  ({
    text: t("The text"),
    q: t("The search"),
    summary: t("The summary"),
    title: t("The title"),
    name: t("The name"),
    label: t("The name"),
    prompt: t("The character"),
    model: t("The model's name"),
    temperature: t("The temperature"),
    token: t("The token"),
    from: t("The gist's address"),
    date: t("The date"),
    history: t("This private chat"),
    size: t("The file"),
  })[field] ?? t("What was sent");

const BYTES_IN_A_KANJI = 3;
const roughly = (count) => Number(count.toPrecision(2));

const byReason = ({ field, limit = 0 }) => ({
  missing: t("{0} is missing.", fieldName(field)),
  not_a_number: t("{0} must be a number.", fieldName(field)),
  too_low: t("{0} must be at least {1}.", fieldName(field), limit),
  too_high: t("{0} must be at most {1}.", fieldName(field), limit),
  too_many_bytes: t(
    "{0} is too long. It can have about {1} letters, or {2} Japanese characters.",
    fieldName(field),
    limit,
    roughly(limit / BYTES_IN_A_KANJI),
  ),
  too_many_items: t("{0} is too long.", fieldName(field)),

  already_undone: t("That has already been undone."),
  forgotten_meanwhile: t("Something was hidden or erased while this answer was written, so it was not kept."),
  still_answering: t("The answer is still being written. Try again in a moment."),
  fact_ended: t("That fact has ended. Correct the current one, or add a new one."),
  fact_changed: t(
    "This fact was changed elsewhere, so yours was not saved. Save again to change it as it now is.",
  ),
  secret_source: t("This line was drawn from a message with a secret fact. Clear that fact's mark first."),
  conversation_changed: t("This conversation has later messages, so nothing was replaced."),
  summary_changed: t(
    "A line that you changed has since been hidden or erased. Close this, and edit the summary again.",
  ),
  no_gist: t("GitHub has no gist at that address."),
  no_summary: t("That gist has several files, and none of them is a summary."),
  sync_running: t("The gist is being synced. Try again in a minute."),
  unlinked: t("No gist is linked any more."),
  stale_preview: t("More would be erased than was shown, so nothing was. The list above is the new one."),

  ends_before_it_begins: t("The last day is before the first."),
  bad_rule: t("It would never repeat on that date."),
  not_permitted: t("Notifications are blocked. Allow them in the browser's settings for this site."),
  cannot_subscribe: t("This browser could not reach its push service. A private window has none."),
  unknown_push_service: t("omoide does not know this browser's push service."),

  key_scope: t("This device's key is for chat only."),
  link_expired: t("That link has expired or has been used."),
  no_such_key: t("That key has already been revoked."),
  too_many_keys: t("You can have {0} keys. Revoke one first.", limit),
  bad_persona_name: t(
    "A name has up to {0} characters, starts with a letter or a digit, and has none of these: {1}",
    limit,
    '/ \\ : * ? " < > | # %',
  ),
  no_such_persona: t("That persona has been deleted."),
  persona_erased: t("That persona has been deleted."),
  persona_exists: t("That name is taken."),
  persona_changed: t("This persona was changed on another device. Close this, and edit it again."),
  too_many_personas: t("You can have {0} personas. Delete one first.", limit),

  chat_log: t("This is a chat between people. Importing it would take their words for yours."),
  table: t("This table has no columns for the speaker and the message."),
  takeout_html: t("This Takeout is in HTML. Export it again, and choose JSON for My Activity."),
  takeout_without_gemini: t("This Takeout has no Gemini chats. Export My Activity, with Gemini Apps chosen."),
  claude_manifest: t(
    "This file only lists download links. Download the conversations, memories and projects zips, and import those.",
  ),
  unknown_file: t("This is not a history that omoide can read."),
  not_utf8: t("This is not a text file in UTF-8. Save it as UTF-8, and try again."),
  not_json: t("This file's JSON is damaged or cut short."),
  damaged_zip: t("This zip is damaged. Download it again."),
  bad_record: t("A record in this file lacks its speaker, its text or its time."),
  needs_date: t("The messages in this file have no dates."),
  ambiguous_date: t("The dates in this file could be day first or month first."),
  empty: t("There is nothing to import in this file."),
  too_large: t("This file is too large to import."),
  cut_export: t("This export is cut short. Export it again."),
  newer_export: t("This export comes from a newer omoide. Update this one first."),
  missing_piece: t("The file did not arrive whole. Choose it again."),
  interrupted: t("The import was interrupted. Choose the file again, and what is missing is added."),
  cancelled: t("You stopped it."),
  erased: t("An erase stopped the import. Choose the file again."),
});

const byFileReason = () => ({
  empty: t("The file is empty."),
  file_too_large: t("A file can have 25 MB."),
  too_many_pages: t("A PDF can have 500 pages."),
  too_many_files: t("A message can have 10 files."),
  unpacks_hugely: t("The file unpacks to more than omoide will read."),
  damaged: t("The file is damaged, or was cut short."),
  locked: t("The file is locked with a password. Save a copy without one."),
  other_kind: t("omoide reads JPEG, PNG, WebP, GIF, PDF and text."),
  expired: t("A file has expired, or an erase has removed it. Attach it again."),
});

const byCode = ({ field }) => ({
  unreachable: t("The server cannot be reached. Check your connection, and try again."),
  stopped: t("You stopped it."),
  invalid_input: t("{0} is not in a form that omoide can use.", fieldName(field)),
  too_large: t("That is too much to take at once."),
  unauthorized: t("You are signed out. Sign in again, and then try again."),
  wrong_user: t("Someone else has signed in to this browser."),
  forbidden:
    field === "record"
      ? t("This omoide keeps a record of every exchange, so it has no private chat.")
      : t("That is not allowed on this omoide."),
  not_found:
    field === "parts"
      ? t("Those words are not in this message.")
      : t("It is no longer there. It may have been hidden or erased."),
  conflict: t("Something changed meanwhile. Look again, and then try again."),
  daily_limit: t("You have reached today's limit of model calls."),
  THROTTLED: t("The server is busy or down. Try again in a moment."),
  bad_settings: t("This omoide is not set up correctly. Tell whoever runs it."),
  store_unavailable: t("The memory cannot be reached right now. Try again in a moment."),
  index_building: t("The memory is being put in order. Try again in a few minutes."),
  model_error: t(
    "The model's provider refused omoide's key or its choice of model, or the credit has run out. Tell whoever runs this omoide.",
  ),
  model_unavailable: t("The model is busy or down. Try again in a moment."),
  model_timeout: t("The model took too long."),
  bad_reply: t("The model gave no usable answer."),
  model_refused: t("The model declined to answer this."),
  context_too_long: t("This is too long for the model. Shorten it, or start a new chat."),
  github_unavailable: t("GitHub is not answering. omoide keeps trying."),
  token_refused: t(
    "GitHub refused the token. It may have been revoked, or it may not be allowed to write gists.",
  ),
  gist_missing: t("The gist has been deleted. Replace it with a new one."),
  gist_public: t(
    "The gist has been made public, so omoide has stopped writing to it. Replace it with a secret one.",
  ),
});

/** Return what to tell the person about a failure. */
export function explain(error) {
  const known =
    (error.field === "files" && byFileReason()[error.reason]) ||
    (byReason(error)[error.reason] ?? byCode(error)[error.code]);
  if (known) return known;
  if ([429, 502, 503, 504].includes(error.status))
    return t("The server is busy or down. Try again in a moment.");
  if (!error.code && !error.status) reportError(error); // a bug in the page
  return t("Something went wrong. Try again, and tell whoever runs this omoide if it goes on.");
}
