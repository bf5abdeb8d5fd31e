// The form of a what-if. It is filled from an address's parameters, and read back as those.

import { get, sessionPath } from "./api.js";
import { fill, h } from "./dom.js";
import { EDITS, FIELDS, editsIn } from "./hypothesis.js";
import { idInput } from "./id-input.js";

function area(label, placeholder, rows, text) {
  return h("textarea", { "aria-label": label, placeholder, rows, spellcheck: "false" }, text);
}

const field = (title, hint, control) => h("label.field", h("span", title, h("span.muted", hint)), control);

/** `onchange` is called whenever what the form says may have changed. */
export function whatIfForm(session, { onsubmit, onchange }) {
  const fields = {
    facts: area("Facts", "retries = 4", 2),
    assume: area("Assumption", "timeout_ms >= 1000", 1),
    claim: area("Claim", "total_ms <= 30000", 1),
    of: h("input", { "aria-label": "Class", placeholder: "Payment", spellcheck: "false" }),
  };
  const rows = h("div.edits");
  let edits = [];

  function add(kind, given = []) {
    const edit = { kind, ...(kind === "file" ? fileEdit(given) : itemEdit(session, kind, given, onchange)) };
    function remove() {
      edits = edits.filter((other) => other !== edit);
      element.remove();
      onchange();
    }
    const [name, ...rest] = edit.elements;
    const undo = h("button.small", { type: "button", onclick: remove }, "Leave out");
    const element = h("div.edit", h("div.actions", name, undo), rest);
    edits.push(edit);
    rows.append(element);
    return element;
  }

  function show(params) {
    edits = [];
    fill(rows);
    for (const kind in EDITS) for (const given of editsIn(params, kind)) add(kind, given);
    if (!edits.length) add("rule");
    for (const name of FIELDS) fields[name].value = params.get(name) ?? "";
  }

  function read() {
    const pairs = Object.keys(EDITS).flatMap((kind) =>
      edits
        .filter((edit) => edit.kind === kind && edit.read().some(Boolean))
        .flatMap((edit) => edit.read().map((value, index) => [EDITS[kind][index], value])),
    );
    const typed = FIELDS.map((name) => [name, fields[name].value.trim()]).filter(([, text]) => text);
    return new URLSearchParams([...pairs, ...typed]);
  }

  // A stored text may still be on its way into the form, and an empty one would be read as a removal.
  async function submit(event) {
    event.preventDefault();
    await Promise.all(edits.map((edit) => edit.filled?.()));
    onsubmit(read());
  }

  const adding = (title, kind) =>
    h("button.small", { type: "button", onclick: () => add(kind).querySelector("input").focus() }, title);
  const element = h(
    "form.body",
    {
      onsubmit: submit,
      oninput: onchange,
      onkeydown: (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && element.requestSubmit(),
    },
    h("div.field", h("span", "Edits", h("span.muted", "a new id adds an item; a rule with no text is dropped")), rows),
    h(
      "div.actions",
      adding("Another rule", "rule"),
      adding("Edit a bundle", "bundle"),
      adding("Edit a tracked file", "file"),
    ),
    field("Facts", "name = value, one a line", fields.facts),
    field("Assumption", "holds before and after the edit", fields.assume),
    field("Claim", "asks about this in place of the expectations", fields.claim),
    field("Class", "the claim must hold after any calls of its methods", fields.of),
    h("div.actions", h("button.primary", "Check"), h("span.muted", "Ctrl+Enter. Nothing is saved.")),
  );
  return { element, show, read };
}

function itemEdit(session, kind, [id = "", given = null], onchange) {
  const [noun, example] = kind === "rule" ? ["Rule", "retries == 5"] : ["Bundle", "def fee(cents: int) -> int: ..."];
  const text = area(`${noun} text`, example, kind === "rule" ? 2 : 10, given);
  const label = `${noun} id`;
  const { input, elements } = idInput(session, kind, {
    value: id,
    placeholder: label,
    "aria-label": label,
    onchange: filled,
  });
  let [filledFor, filling, stored] = [given === null ? "" : id, null, ""];

  // What was typed is never overwritten, but another item's stored text is.
  async function fetchText(wanted) {
    const found = await get(sessionPath(session, "item"), { id: wanted }).catch(() => null);
    if (wanted !== filledFor || found?.item.type !== kind || text.value !== stored) return;
    text.value = [found.item.content].flat().join("\n");
    stored = text.value;
    onchange();
  }

  function filled() {
    if (input.value.trim() !== filledFor) filling = fetchText((filledFor = input.value.trim()));
    return filling;
  }
  filled();
  return { elements: [elements, text], filled, read: () => [input.value.trim(), text.value.trim()] };
}

function fileEdit([path = "", old, replacement]) {
  const input = h("input", { value: path, placeholder: "File path", "aria-label": "File path", spellcheck: "false" });
  const texts = [
    area("Old text", "Text that the file has once", 2, old),
    area("New text", "What replaces it", 2, replacement),
  ];
  const labelled = ["Replace", "With"].map((title, index) => field("", title, texts[index]));
  return { elements: [input, labelled], read: () => [input.value.trim(), ...texts.map((text) => text.value)] };
}
