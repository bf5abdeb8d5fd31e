// A text field that suggests a session's ids. They come from the server as one types, so their number is no matter.

import { get, sessionPath } from "./api.js";
import { fill, h } from "./dom.js";

let lists = 0;

export function idInput(session, kind, attributes) {
  const list = h("datalist", { id: `ids-${++lists}` });
  const input = h("input", {
    list: list.id,
    autocomplete: "off",
    spellcheck: "false",
    onfocus: suggest,
    oninput: suggest,
    ...attributes,
  });

  async function suggest() {
    const q = input.value;
    const { items } = await get(sessionPath(session, "items"), { q, kind, limit: 20 }).catch(() => ({
      items: [],
    }));
    if (q === input.value)
      fill(
        list,
        items.map(({ id, text }) => h("option", { value: id }, text)),
      );
  }
  return { input, elements: [input, list] };
}
