// Builds elements. A string only ever becomes a text node or an attribute's value, so no text can turn into markup.

const SVG = "http://www.w3.org/2000/svg";
const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]/;
const listening = new WeakSet();
const lasting = new WeakSet();

/** `h("a.chip.bad", {href, onclick}, ...children)`. The attributes are optional; null and false are skipped. */
export function h(tag, ...rest) {
  const element = build((name) => document.createElement(name), tag, rest);
  const isRightToLeft = (node) => node instanceof Text && RIGHT_TO_LEFT.test(node.data);
  const isProse = !element.matches("code, pre") && [...element.childNodes].some(isRightToLeft);
  if (isProse || element.matches("input, textarea")) element.dir = "auto";
  return element;
}
export const svg = (tag, ...rest) => build((name) => document.createElementNS(SVG, name), tag, rest);

function build(create, tag, rest) {
  const [name, ...classes] = tag.split(".");
  const element = create(name);
  if (classes.length) element.classList.add(...classes.filter(Boolean));
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) {
      element.addEventListener(key.slice(2), value);
      listening.add(element);
    } else if (present(value)) element.setAttribute(key, value === true ? "" : value);
  }
  element.append(...flat(rest));
  return element;
}

const present = (value) => value !== null && value !== undefined && value !== false && value !== "";
const flat = (children) => children.flat(Infinity).filter(present);

/** Marks an element that its view goes on using, so that `redraw` puts no look-alike in its place. */
export const kept = (element) => (lasting.add(element), element);

/** Replaces an element's content. */
export const fill = (element, ...children) => keepingFocus(element, () => element.replaceChildren(...flat(children)));

/** Like `fill`, but leaves in place what has not changed, and with it a selection or a scroll position. */
export function redraw(element, ...children) {
  const nodes = flat(children).map((child) => (child instanceof Node ? child : new Text(child)));
  keepingFocus(element, () => patch(element, nodes));
}

function patch(parent, wanted) {
  const spare = new Set(parent.childNodes);
  function take(fits) {
    for (const old of spare) if (fits(old)) return spare.delete(old) && old;
  }
  const isSame = (old, node) => old === node || (!lasting.has(old) && !lasting.has(node) && old.isEqualNode(node));
  // A listener may depend on what is inside its element, so such an element is kept whole or not at all.
  const isPlain = (node) => node instanceof Element && !lasting.has(node) && !listening.has(node);
  const isAlike = (old, node) => isPlain(old) && isPlain(node) && old.cloneNode().isEqualNode(node.cloneNode());

  const same = wanted.map((node) => take((old) => isSame(old, node)));
  const nodes = wanted.map((node, index) => {
    const alike = !same[index] && take((old) => isAlike(old, node));
    if (alike) patch(alike, [...node.childNodes]);
    return same[index] || alike || node;
  });
  for (const old of spare) old.remove();
  let next = parent.firstChild;
  for (const node of nodes) {
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
}

// The keyboard stays on the control with the same `data-key` or link.
function keepingFocus(element, change) {
  const identity = (control) => control.dataset?.key ?? control.getAttribute("href");
  const before = document.activeElement;
  const focused = element.contains(before) ? identity(before) : null;
  change();
  if (focused === null || document.activeElement === before) return;
  const controls = [...element.querySelectorAll("[data-key], [href]")];
  controls.find((control) => identity(control) === focused)?.focus({ preventScroll: true });
}
