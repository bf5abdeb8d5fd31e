// What one revision did to one item.

import { h } from "./dom.js";
import { counted } from "./format.js";

const SIGNS = { "+": "ins", "-": "del" };
const LABELS = { content: "text", motivation: "why", lang: "language", a_ref: "first rule", b_ref: "second rule" };

export function diff({ fields }) {
  if (!fields.length) return h("p.muted", "It was stored again, unchanged.");
  const label = (name) => LABELS[name] ?? name.replace(/^related_(.*)_ids$/, "linked $1s").replaceAll("_", " ");
  const line = (text) =>
    text === "@" ? h("span.muted", "…") : h(SIGNS[text[0]] ?? "span", `${text[0]} ${text.slice(1)}`);
  const field = ({ name, lines, more }) => [
    h("dt", label(name)),
    h("dd", h("pre", lines.map(line), more > 0 && h("span.muted", `and ${counted(more, "more line")}`))),
  ];
  return h("dl.diff", fields.map(field));
}
