// @ts-nocheck
// Describing elements, and changing the document to match. An element that stays is never replaced,
// so it keeps its focus, its selection and its scroll position.

const SVG_TAGS = new Set(["svg", "path", "rect", "line", "text"]);
const MATHML = "http://www.w3.org/1998/Math/MathML";
const PROPERTIES = new Set(["value", "checked", "selected"]);
const drawnAs = new WeakMap();

class Description {
  constructor(selector, props, children) {
    Object.assign(this, { selector, props, children });
  }
}

/**
 * Describe an element: h("p.class", { props }, ...children). A string always becomes text, never markup.
 * Among the props, `key` tells like siblings apart, and `ondraw` is called once the element is in place.
 */
export function h(selector, ...rest) {
  const props = rest[0]?.constructor === Object ? rest.shift() : {};
  return new Description(selector, props, rest);
}

const memos = new WeakMap();

/** Return what `describe` last returned for this object, if the inputs are the same. `patch` then skips it. */
export function memo(object, inputs, describe) {
  const last = memos.get(object);
  if (!last || inputs.some((input, n) => input !== last.inputs[n]))
    memos.set(object, { inputs, described: describe() });
  return memos.get(object).described;
}

/** Make the node's children match these. */
export function patch(parent, children) {
  const wanted = identified([children].flat(Infinity).filter(Boolean));
  const nodes = new Map();
  for (const node of [...parent.childNodes]) {
    const identity = drawnAs.get(node)?.identity;
    if (wanted.has(identity)) nodes.set(identity, node);
    else node.remove();
  }
  let next = parent.firstChild;
  for (const [identity, child] of wanted) {
    const node = nodes.get(identity) ?? create(child, parent);
    if (node === next) next = node.nextSibling;
    else parent.insertBefore(node, next);
    const before = drawnAs.get(node)?.child;
    drawnAs.set(node, { identity, child });
    if (child !== before) change(node, before, child);
  }
}

/** Name each child by its selector, its key, and how many such siblings come before it. */
function identified(children) {
  const counts = new Map();
  return new Map(
    children.map((child) => {
      const kind = child instanceof Description ? `${child.selector} ${child.props.key}` : "#text";
      counts.set(kind, (counts.get(kind) ?? 0) + 1);
      return [`${kind} ${counts.get(kind)}`, child];
    }),
  );
}

function create(child, parent) {
  if (!(child instanceof Description)) return document.createTextNode("");
  const [tag, ...classes] = child.selector.split(".");
  if (tag === "math" || parent.namespaceURI === MATHML) return document.createElementNS(MATHML, tag);
  const node = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  if (classes.length) node.classList.add(...classes);
  return node;
}

function change(node, before, after) {
  if (!(after instanceof Description)) {
    node.data = after;
    return;
  }
  const { key, ondraw, ...props } = after.props;
  for (const name of Object.keys({ ...before?.props, ...props })) {
    if (PROPERTIES.has(name)) {
      const value = props[name] ?? "";
      if (node[name] !== value) node[name] = value; // setting the same text would end a Japanese conversion
    } else if (name !== "key" && name !== "ondraw" && props[name] !== before?.props[name]) {
      setProp(node, name, props[name]);
    }
  }
  patch(node, after.children);
  ondraw?.(node, { isNew: !before });
}

function setProp(node, name, value) {
  if (name.startsWith("on")) node[name] = value;
  else if (value === false || value === undefined || value === null) node.removeAttribute(name);
  else node.setAttribute(name, value);
}
