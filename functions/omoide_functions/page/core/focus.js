// @ts-nocheck
// Keeping the keyboard's place when the element that had it goes.

/** Return the focused element and those around it, nearest first. */
export function placeOfFocus() {
  const place = [];
  for (let node = document.activeElement; node && node !== document.body; node = node.parentElement) {
    place.push(
      node,
      ...(node.matches("li, article") ? [node.nextElementSibling, node.previousElementSibling] : []),
    );
  }
  return place.filter(Boolean);
}

let requested = [];

/** After the next drawing, focus the nearest part of this place that is still there. */
export function returnFocusTo(place) {
  requested = [...place, ...requested];
}

export function keepingFocus(draw) {
  const before = placeOfFocus();
  draw();
  const isLost = document.activeElement === document.body;
  const place = [...requested, ...(isLost ? before : [])];
  requested = [];
  for (const node of place.filter((each) => each.isConnected)) {
    if (node.tabIndex < 0) node.tabIndex = -1;
    node.focus({ preventScroll: true });
    if (document.activeElement === node) return;
  }
}
