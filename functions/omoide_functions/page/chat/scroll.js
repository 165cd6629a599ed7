// @ts-nocheck
// Keeping the reader's place in a conversation while it changes. Safari has no scroll anchoring of its own.

const NEAR_END = 12; // pixels
let endIsWanted = false;

/** Go to the end at the next drawing, and follow it from there. */
export function scrollToEnd() {
  endIsWanted = true;
}

const endOf = (node) => node.scrollHeight - node.clientHeight;
const sizeOf = (node) => `${node.clientWidth} ${node.clientHeight}`;
const threadScroller = () => document.querySelector(".scroller.thread");
let measured = {}; // the thread's `size` and `end`, when either was last seen to change

/** A keyboard, a longer draft or a turn of the phone moves the end, and not the reader. */
function isAtEnd(node) {
  const end = measured.size === sizeOf(node) ? endOf(node) : Math.min(endOf(node), measured.end ?? Infinity);
  return node.scrollTop > end - NEAR_END;
}

/** Show the button that leads to the end, unless the reader is there. */
export const markDistance = (node) => node.toggleAttribute("data-above-end", !isAtEnd(node));

function measure(node) {
  measured = { size: sizeOf(node), end: endOf(node) };
  markDistance(node);
}

const resizing = new ResizeObserver(() => {
  const scroller = threadScroller();
  if (!scroller) return;
  if (measured.size !== sizeOf(scroller) && isAtEnd(scroller)) scroller.scrollTop = scroller.scrollHeight;
  measure(scroller);
});

/** Draw. Someone at the end stays at the end; anyone else keeps the messages that they see where they are. */
export function keepingScroll(draw) {
  const before = threadScroller();
  const wasAtEnd = before && isAtEnd(before);
  const anchors = before ? anchorsIn(before) : [];
  draw();
  const scroller = threadScroller();
  if (!scroller) return;
  const target = scroller.querySelector("article[aria-current]");
  const anchor = anchors.find(({ node }) => node.isConnected);
  if (target && !anchor)
    target.scrollIntoView({ block: target.offsetHeight < scroller.clientHeight ? "center" : "start" });
  else if (endIsWanted || scroller !== before || (wasAtEnd && !target))
    scroller.scrollTop = scroller.scrollHeight;
  else if (anchor) holdInPlace(scroller, anchor);
  endIsWanted = false;
  measure(scroller);
  if (scroller === before) return;
  resizing.disconnect();
  for (const node of [scroller, scroller.firstElementChild]) resizing.observe(node);
}

function anchorsIn(scroller) {
  const { top } = scroller.getBoundingClientRect();
  return [...scroller.querySelectorAll("article")]
    .map((node) => ({ node, box: node.getBoundingClientRect() }))
    .filter(({ box }) => box.bottom > top);
}

function holdInPlace(scroller, { node, box }) {
  const moved = node.getBoundingClientRect().top - box.top;
  if (Math.abs(moved) >= 1) scroller.scrollTop += moved; // setting it would stop a flick on a phone
}
