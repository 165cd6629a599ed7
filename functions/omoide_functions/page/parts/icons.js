// @ts-nocheck
// The page's icons, as strokes on a grid of 24.
import { h } from "../core/dom.js";

const STROKES = {
  agenda: "M4 6h16v14H4zM4 11h16M8 3v5M16 3v5",
  attach: "M20 11l-8.5 8.5a5 5 0 0 1-7-7L13 4a3.3 3.3 0 0 1 4.7 4.7l-8.4 8.4a1.7 1.7 0 0 1-2.4-2.4L14.5 7",
  camera: "M3 8h4l2-3h6l2 3h4v11H3zM12 10a3.2 3.2 0 1 0 0 6.4 3.2 3.2 0 0 0 0-6.4",
  close: "M6 6l12 12M18 6L6 18",
  copy: "M9 9h11v11H9zM5 15H4V4h11v1",
  down: "M12 5v14m-6-6l6 6 6-6",
  edit: "M4 20l1-4L16 5a2.1 2.1 0 0 1 3 3L8 19zM14 7l3 3",
  erase: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13M10 11v5m4-5v5",
  hide: "M3 12s3.5-6 9-6 9 6 9 6-3.5 6-9 6-9-6-9-6zM12 9.5a2.5 2.5 0 1 0 0 5 2.5 2.5 0 0 0 0-5M4 20L20 4",
  memory: "M6 3h12v18l-6-4.5L6 21z",
  menu: "M4 8h16M4 16h11",
  model: "M11 4l2 6 6 2-6 2-2 6-2-6-6-2 6-2zM19 3v4m-2-2h4",
  more: "M5 12h.5M12 12h.5M19 12h.5",
  new: "M12 5v14M5 12h14",
  private: "M5 11h14v9H5zM8 11V8a4 4 0 0 1 8 0v3",
  retry: "M20 4v5h-5M19.5 9A8 8 0 1 0 20 13",
  search: "M11 4a7 7 0 1 0 0 14 7 7 0 0 0 0-14M16 16l4.5 4.5",
  send: "M12 19V5m-6 6l6-6 6 6",
  settings: "M3 7h10m4 0h4M3 17h4m4 0h10M17 4v6M7 14v6",
  stop: "M8 8h8v8H8z",
};

export const icon = (name) =>
  h(`svg.icon.icon-${name}`, { viewBox: "0 0 24 24", "aria-hidden": true }, h("path", { d: STROKES[name] }));
