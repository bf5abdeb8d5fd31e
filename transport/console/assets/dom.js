// Builds elements. A string only ever becomes a text node or an attribute's value, so no text can turn into markup.

const SVG = "http://www.w3.org/2000/svg";

/** `h("a.chip.bad", {href, onclick}, ...children)`. The attributes are optional; null and false are skipped. */
export const h = (tag, ...rest) => build((name) => document.createElement(name), tag, rest);
export const svg = (tag, ...rest) => build((name) => document.createElementNS(SVG, name), tag, rest);

function build(create, tag, rest) {
  const [name, ...classes] = tag.split(".");
  const element = create(name);
  if (classes.length) element.classList.add(...classes.filter(Boolean));
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else if (present(value)) element.setAttribute(key, value === true ? "" : value);
  }
  element.append(...flat(rest));
  return element;
}

const present = (value) => value !== null && value !== undefined && value !== false;
const flat = (children) => children.flat(Infinity).filter(present);

/** Replaces an element's content. The keyboard stays on the control with the same `data-key` or link. */
export function fill(element, ...children) {
  const identity = (control) => control.dataset?.key ?? control.getAttribute("href");
  const focused = element.contains(document.activeElement) ? identity(document.activeElement) : null;
  element.replaceChildren(...flat(children));
  if (focused === null) return;
  const controls = [...element.querySelectorAll("[data-key], [href]")];
  controls.find((control) => identity(control) === focused)?.focus({ preventScroll: true });
}
