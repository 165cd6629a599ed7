// @ts-nocheck
// What the server knows. A view reads what it needs each time it is drawn. What no view reads is dropped,
// and the rest is fetched again after any change, so no copy outlives a hide or an erase.
import { call } from "./api.js";
import { state, update } from "./state.js";

const queries = new Map();
let depths; // how many pages to fetch at first, by the key of a query

class Query {
  pages = [];
  error = undefined;
  isRead = true;
  #reach = undefined; // the id of the last item that the person asked to see
  #latest = undefined;
  #timer = undefined;

  constructor(path, fields, { list, whole = false, get = (given) => call("GET", path, given) }) {
    Object.assign(this, { fields, list, whole, get });
  }

  get isNew() {
    return !this.#latest;
  }

  /** The first page, or nothing while it loads. */
  get value() {
    return this.pages[0];
  }

  get items() {
    return this.pages.flatMap((page) => page[this.list]);
  }

  get hasMore() {
    return Boolean(this.pages.at(-1)?.next);
  }

  /** Fetch the pages again, as far as they had reached. They stay on screen until then. */
  load(depth = 1) {
    const loading = this.#fetchPages(depth).then(
      (pages) => ({ pages, error: undefined }),
      (error) => ({ pages: error.code === "not_found" ? [] : this.pages, error }),
    );
    const latest = loading.then((outcome) => {
      if (this.#latest !== latest) return this.#latest;
      Object.assign(this, outcome);
      if (!this.#reaches(this.pages)) this.#reach = this.items.at(-1)?.id;
      return update();
    });
    this.#latest = latest;
    return latest;
  }

  /** Fetch it again after a while, unless it has been dropped by then. Asking twice changes nothing. */
  loadSoon(milliseconds, afterwards = () => {}) {
    if (this.#timer) return;
    this.#timer = setTimeout(async () => {
      if (!document.hidden && [...queries.values()].includes(this)) await this.load().then(afterwards);
      this.#timer = undefined;
      update();
    }, milliseconds);
  }

  async loadMore() {
    await this.#latest;
    const { pages } = this;
    if (!this.hasMore) return undefined;
    const page = await this.#fetchAfter(pages);
    if (pages !== this.pages) return this.loadMore(); // they were fetched again meanwhile
    this.pages = [...pages, page];
    this.#reach = this.items.at(-1)?.id;
    return update();
  }

  async #fetchPages(depth) {
    const pages = [await this.#fetchAfter([])];
    const isShort = () => this.#reach && !this.#reaches(pages) && pages.length <= this.pages.length;
    while (pages.at(-1).next && (this.whole || pages.length < depth || isShort()))
      pages.push(await this.#fetchAfter(pages));
    return pages;
  }

  #fetchAfter(pages) {
    const after = pages.at(-1)?.next;
    return this.get(after ? { ...this.fields, around: null, after } : this.fields);
  }

  #reaches(pages) {
    return !this.list || pages.some((page) => page[this.list].some(({ id }) => id === this.#reach));
  }
}

/**
 * Return the query for this GET. `list` names the field that its pages share out; `whole` takes them all.
 * `get(fields)` fetches a page, in place of the plain call.
 */
export function read(path, fields = {}, options = {}) {
  const key = JSON.stringify([state.session.user, state.persona?.id, path, fields, options]);
  if (!queries.has(key))
    queries.set(key, new Query(path, { persona: state.persona?.name, ...fields }, options));
  return Object.assign(queries.get(key), { isRead: true });
}

/** After a drawing, fetch the queries that were read for the first time, and drop those that were not read. */
export function fetchWhatWasRead() {
  for (const [key, query] of queries) {
    if (!query.isRead) queries.delete(key);
    else if (query.isNew) query.load(depths?.get(key));
    query.isRead = false;
  }
}

export const isLoading = () => [...queries.values()].some(({ value, error }) => !value && !error);

export const queryDepths = () => new Map([...queries].map(([key, { pages }]) => [key, pages.length]));

/** Have new queries start with as many pages as `queryDepths` once counted; given nothing, with one. */
export function fetchAsDeepAs(counted) {
  depths = counted;
}

export const reloadQueries = () => Promise.all([...queries.values()].map((query) => query.load()));
