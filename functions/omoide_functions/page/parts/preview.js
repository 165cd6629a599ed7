// The dialog that comes before a hide or an erase: what would go and why, and what may also tell of it.
import { h } from "../core/dom.js";
import { update } from "../core/state.js";
import { counted, speaker, t } from "../words/words.js";
import { openDialog } from "./dialogs.js";
import { badge, hint, link, longList, problem, when } from "./layout.js";

/**
 * @typedef {object} Thing  a message, a part of one, a fact, a line of the summary or a title
 * @property {string} id
 * @property {string} kind
 * @property {string} content
 * @property {string} [why]
 * @property {string} [at]
 * @property {string} [origin]
 * @property {string} [message]  the id of the message that it is a part of
 * @property {string[]} [words]  those that it shares with what goes
 *
 * @typedef {Record<string, any>} Found  a reply of POST /hide or POST /forget
 * @typedef {{ also?: string[], except?: string[] }} Choices
 */

/**
 * Return all that a reply lists as going.
 * @param {Found} found
 * @returns {Thing[]}
 */
export function thingsIn({
  messages = [],
  parts = [],
  facts = [],
  lines = [],
  titles = [],
  title_ids: ids = [],
}) {
  /** @type {(kind: string) => (item: any) => Thing} */
  const as = (kind) => (item) => ({ ...item, kind: item.role ?? kind, content: item.content ?? item.text });
  /** @type {(text: string, n: number) => object} */
  const withId = (text, n) => ({ id: ids[n], text });
  return [
    ...facts.map(as("fact")),
    ...[...messages, ...parts].map(as("message")),
    ...lines.map(as("line")),
    ...titles.map(withId).map(as("title")),
  ];
}

/** @param {Found} found */
export const countUnlisted = ({ count, messages = [], parts = [], facts = [] }) => {
  /** @param {{ id: string, file?: { id: string } }} message  a file's text is not counted beside the file */
  const isCounted = ({ id, file }) => !file || file.id === id;
  const listed = messages.filter(isCounted).length + facts.length + parts.length;
  return count.messages + count.facts + (count.parts ?? 0) + (count.files ?? 0) - listed;
};

/** @type {() => Record<string, string>} */
const whyItGoes = () => ({
  named: t("You chose it"),
  holds_text: t("Matches the search"),
  reply: t("Its reply"),
  earlier_wording: t("An earlier wording"),
  drawn_from: t("Learned from it"),
  source: t("Where it was said"),
  version: t("Another version of it"),
  repeats: t("Repeats it"),
  request: t("The request to forget it"),
  title: t("Its conversation's title"),
});

/** @type {(words?: string[]) => Record<string, string>} */
const whyItMay = (words = []) => ({
  ...whyItGoes(),
  shares_words: words.length ? t("Also says: {0}", words.slice(0, 5).join(", ")) : t("Shares a rare word"),
  near_in_meaning: t("Near in meaning"),
  question: t("What you said before that answer"),
  same_source: t("Learned from the same words"),
  attached: t("Attached to the same message"),
  part_of_a_word: t("Has it inside a longer word"),
});

/** @param {Thing} thing */
export const aboutThing = (thing) => [
  h("span", thing.message ? t("Part of a message") : speaker(/** @type {any} */ (thing))),
  thing.at && when(thing.at),
];

/**
 * @param {Thing} thing
 * @param {string | undefined} why
 * @param {{ checked: boolean, onchange: () => unknown }} [tick]
 */
function thingRow(thing, why, tick) {
  const body = h(
    "span.thing",
    h("span.said.clamped", thing.content),
    h("span.about", why && badge(why), aboutThing(thing)),
  );
  return h(
    "li.row",
    { key: thing.id },
    tick ? h("label.check", h("input", { type: "checkbox", ...tick }), body) : body,
  );
}

/**
 * Draw things to tick.
 * @param {Thing[]} things
 * @param {Set<string>} ticked
 * @param {(id: string) => unknown} toggle
 */
export const maybeList = (things, ticked, toggle) =>
  longList("maybe", things, (/** @type {Thing} */ thing) =>
    thingRow(thing, whyItMay(thing.words)[thing.why ?? ""], {
      checked: ticked.has(thing.id),
      onchange: () => toggle(thing.id),
    }),
  );

/** @type {(set: Set<string>, id: string) => Set<string>} */
export const toggled = (set, id) =>
  new Set(set.has(id) ? [...set].filter((each) => each !== id) : [...set, id]);

/** What the person has spared and added, and what the server says would then go. */
class Preview {
  /** @type {Set<string>} */
  spared = new Set();
  /** @type {Set<string>} */
  added = new Set();
  isCurrent = true;
  /** @type {Found} */
  found = {};
  // All that was ever listed, so that a thing stays where it is when it is ticked or unticked.
  /** @type {Map<string, Thing>} */
  #going = new Map();
  /** @type {Map<string, Thing>} */
  #offered = new Map();
  /** @type {Promise<Found> | undefined} */
  #latest;
  #ask;
  #alsoOffered;

  /**
   * @param {(choices: Choices) => Promise<Found>} ask
   * @param {Found} found
   * @param {Thing[]} alsoOffered
   */
  constructor(ask, found, alsoOffered) {
    this.#ask = ask;
    this.#alsoOffered = alsoOffered;
    this.#show(found);
  }

  /** @returns {Choices} */
  get choices() {
    return this.spared.size || this.added.size ? { also: [...this.added], except: [...this.spared] } : {};
  }

  get going() {
    const now = new Set(thingsIn(this.found).map(({ id }) => id));
    return [...this.#going.values()].filter(
      ({ id }) => (now.has(id) || this.spared.has(id)) && !this.added.has(id),
    );
  }

  get offered() {
    const now = new Set([...this.#alsoOffered, ...(this.found.maybe ?? [])].map(({ id }) => id));
    const listed = new Set(this.going.map(({ id }) => id));
    return [...this.#offered.values()].filter(
      ({ id }) => (now.has(id) || this.added.has(id)) && !listed.has(id),
    );
  }

  async refresh() {
    const asking = this.#ask(this.choices);
    this.#latest = asking;
    this.isCurrent = false;
    update();
    const found = await asking;
    if (this.#latest === asking) this.#show(found);
  }

  /** @param {Found} found */
  #show(found) {
    for (const thing of thingsIn(found)) this.#going.set(thing.id, thing);
    for (const thing of [...this.#alsoOffered, ...(found.maybe ?? [])])
      if (!this.#offered.has(thing.id)) this.#offered.set(thing.id, thing);
    Object.assign(this, { found, isCurrent: true });
    update();
  }
}

/**
 * Show what would go. Once the person agrees, call `confirm` with their choices and the preview that they saw.
 * @param {object} options
 * @param {string} options.title
 * @param {string} options.warning
 * @param {string} options.label
 * @param {boolean} [options.isDangerous]
 * @param {Found} options.found  the first preview
 * @param {(choices: Choices) => Promise<Found>} options.ask  gets another
 * @param {(choices: Choices, found: Found) => Promise<unknown>} options.confirm
 * @param {Thing[]} [options.alsoOffered]  besides the server's `maybe`
 * @param {(dialog: object) => unknown} [options.instead]  draws another way to go about it
 */
export function openPreview({ found, ask, confirm, warning, alsoOffered = [], instead, ...options }) {
  const preview = new Preview(ask, found, alsoOffered);
  const canChoose = Boolean(found.maybe); // a whole memory, or an import, goes whole
  /** @type {unknown} */
  let failure;
  const isEmpty = () => canChoose && !thingsIn(preview.found).length;

  /** @type {(name: "spared" | "added") => (id: string) => Promise<void>} */
  const toggle = (name) => async (id) => {
    preview[name] = toggled(preview[name], id);
    await refresh();
  };

  async function refresh() {
    failure = undefined;
    await preview.refresh().catch((error) => {
      failure = error;
      update();
    });
  }

  /** @param {Thing} thing */
  function goingRow(thing) {
    const tick = { checked: !preview.spared.has(thing.id), onchange: () => toggle("spared")(thing.id) };
    const isAttached = thing.kind === "file" && ["drawn_from", "reply"].includes(thing.why ?? "");
    return thingRow(
      thing,
      isAttached ? t("A file that goes with it") : whyItGoes()[thing.why ?? thing.kind],
      canChoose ? tick : undefined,
    );
  }

  /** @param {object} dialog */
  function body(dialog) {
    const { found: now, going, offered } = preview;
    const unlisted = countUnlisted(now);
    const unoffered = (now.maybe_count ?? 0) - (now.maybe?.length ?? 0);
    return [
      h("p.count", { "aria-live": "polite" }, isEmpty() ? t("Nothing would go.") : counted(now.count)),
      h("p", warning, " ", now.gist?.url && t("Your gist is replaced by a new one, without its history.")),
      failure && problem(failure, refresh),
      instead?.(dialog),
      canChoose &&
        hint(
          t("Untick what is to stay."),
          " ",
          offered.length > 0 && t("Below, {0} more may tell of it.", offered.length),
        ),
      longList("preview", going, goingRow),
      going.length > 0 && unlisted > 0 && hint(t("And {0} more.", unlisted)),
      offered.length > 0 &&
        h(
          "section.maybe",
          { "aria-label": t("May also tell of it") },
          h("h3", t("May also tell of it")),
          hint(t("These stay, unless you tick them.")),
          maybeList(offered, preview.added, toggle("added")),
          unoffered > 0 && hint(t("And {0} more.", unoffered)),
        ),
      outOfReach(now),
    ];
  }

  async function action() {
    try {
      return await confirm(preview.choices, preview.found);
    } catch (error) {
      if (/** @type {{ status?: number }} */ (error).status === 409) await refresh(); // more would go than was shown
      throw error;
    }
  }

  openDialog({ ...options, body, action, canSubmit: () => preview.isCurrent && !isEmpty() });
}

/** @param {Found} found */
export function outOfReach({ out_of_reach: places, also_in: personas }) {
  /** @param {string} place */
  const item = (place) => h("li", link(t(place)));
  /** @param {string} title */
  const other = (title) => h("li", t("The persona “{0}”, which holds it too", title));
  return (
    places && [h("h3", t("An erase cannot reach")), h("ul.bullets", personas?.map(other), places.map(item))]
  );
}
