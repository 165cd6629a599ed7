// @ts-nocheck
// Drawing the elements that the server made of an answer's Markdown.
import { h, memo } from "../core/dom.js";
import { language, t } from "../words/words.js";
import { copy, iconButton } from "./controls.js";

const textOf = (node) => (typeof node === "string" ? node : node.slice(2).map(textOf).join(""));

function describe(node) {
  if (typeof node === "string") return node;
  const [tag, props, ...children] = node;
  const inner = children.map(describe);
  if (tag === "a") return h("a", { ...props, target: "_blank", rel: "noreferrer" }, inner);
  if (tag === "table") return h("div.table", { tabindex: 0 }, h("table", inner));
  if (tag === "math") return h(`span.formula.${props.display}`, h("math", props, inner));
  if (tag !== "pre") return h(tag, props, inner);
  return h(
    "div.code",
    h(
      "div.caption",
      h("span", props.title),
      iconButton("copy", t("Copy code"), () => copy(textOf(node))),
    ),
    h("pre", { tabindex: 0 }, h("code", inner)),
  );
}

export const markdown = (blocks) =>
  h(
    "div.markdown",
    blocks.map((block) => memo(block, [language()], () => describe(block))),
  );
