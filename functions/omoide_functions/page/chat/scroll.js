// @ts-nocheck
// Keeping the reader's place in a conversation while it changes. Safari has no scroll anchoring of its own.

const NEAR_END = 12; // pixels
let endIsWanted = false;

/** Go to the end at the next drawing, and follow it from there. */
export function scrollToEnd() {
  endIsWanted = true;
}

export const isAtEnd = (node) => node.scrollHeight - node.scrollTop - node.clientHeight < NEAR_END;
const threadScroller = () => document.querySelector(".scroller.thread");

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
  if (target && !anchor) target.scrollIntoView({ block: "center" });
  else if (endIsWanted || scroller !== before || (wasAtEnd && !target))
    scroller.scrollTop = scroller.scrollHeight;
  else if (anchor) holdInPlace(scroller, anchor);
  endIsWanted = false;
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
