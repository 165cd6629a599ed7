// Coming back to a view, by the browser's Back or Forward, shows it as it was left. The browser cannot do
// that itself: what scrolls is an element, which is gone in between, and whose lists are fetched again.
import { fetchAsDeepAs, isLoading, queryDepths } from "./queries.js";

/**
 * @typedef {object} LeftView
 * @property {Map<string, number>} depths  how many pages each query had
 * @property {string[]} opened  the names of the `details` that were open
 * @property {number} scrollTop
 * @property {{ id?: string, top: number }} [anchor]  the first message or row in sight
 */

/** @type {Map<string, LeftView>} by the entry of the browser's history */
const left = new Map();
/** @type {LeftView | undefined} */
let returningTo;

const scroller = () => document.querySelector(".scroller");

/** @param {Element} within */
const itemsIn = (within) => [
  .../** @type {NodeListOf<HTMLElement>} */ (within.querySelectorAll("[data-id]")),
];

/** @param {HTMLDetailsElement} details */
const nameOf = (details) =>
  details.closest("[data-id]")?.getAttribute("data-id") ?? details.firstElementChild?.textContent ?? "";

/**
 * Note how the view on screen looks, as the tab goes from one entry of the browser's history to another.
 * @param {string} from
 * @param {string} to
 */
export function changeEntry(from, to) {
  const node = scroller();
  if (node && !returningTo) {
    const edge = node.getBoundingClientRect().top;
    const first = itemsIn(node).find((item) => item.getBoundingClientRect().bottom > edge);
    left.set(from, {
      depths: queryDepths(),
      opened: [...node.querySelectorAll("details")].filter(({ open }) => open).map(nameOf),
      scrollTop: node.scrollTop,
      anchor: first && { id: first.dataset.id, top: first.getBoundingClientRect().top },
    });
  }
  returningTo = left.get(to);
  fetchAsDeepAs(returningTo?.depths);
}

/** After a drawing: once the view has all that it had, put it as it was. */
export function finishReturning() {
  const node = scroller();
  if (!returningTo || !node || isLoading()) return;
  const { opened, scrollTop, anchor } = returningTo;
  returningTo = undefined;
  for (const details of node.querySelectorAll("details")) details.open = opened.includes(nameOf(details));
  node.scrollTop = scrollTop;
  const item = itemsIn(node).find(({ dataset }) => dataset.id === anchor?.id);
  if (anchor && item) node.scrollTop += item.getBoundingClientRect().top - anchor.top;
}
