// The form that puts a hypothesis to the rules. It changes nothing in the session.

import { answer } from "./answer.js";
import { get, post } from "./api.js";
import { h } from "./dom.js";
import { idInput } from "./id-input.js";
import { current, param, sessionLink } from "./route.js";
import { action, card, empty } from "./widgets.js";

export function whatIf(session) {
  const path = `sessions/${encodeURIComponent(session)}`;
  const result = h(
    "div.answer",
    { role: "status" },
    empty(
      "Try an edit before anyone makes it",
      h(
        "p",
        "Change or drop a rule to see which expectations would break. Or give a claim, to learn whether it always, sometimes or never holds.",
      ),
    ),
  );
  const area = (name, placeholder, rows) =>
    h("textarea", { name, placeholder, rows, spellcheck: "false" }, param(name));
  const [facts, assume, claim] = [
    area("facts", "retries = 4", 2),
    area("assume", "timeout_ms >= 1000", 1),
    area("claim", "total_ms <= 30000", 1),
  ];
  const edits = [];
  const rows = h("div.edits");

  function addEdit(id = "", text = null) {
    const edit = editRow(session, path, id, text);
    edits.push(edit);
    rows.append(edit.element);
    return edit;
  }
  const { params } = current();
  params.getAll("rule").forEach((id, index) => addEdit(id, params.getAll("to")[index] ?? null));
  if (!edits.length) addEdit();

  async function submit() {
    const patch = edits.map((edit) => edit.read()).filter(([id, text]) => id || text);
    const typed = Object.entries({ facts, assume, claim })
      .map(([name, field]) => [name, field.value.trim()])
      .filter(([, text]) => text);
    location.replace(
      `${sessionLink(session, "what-if")}?${new URLSearchParams([
        ...patch.flatMap(([id, text]) => [
          ["rule", id],
          ["to", text],
        ]),
        ...typed,
      ])}`,
    );
    const hypothesis = {
      patch: readPatch(patch),
      facts: readFacts(facts.value),
      assumptions: assume.value.trim() ? [assume.value.trim()] : [],
    };
    const { response } = await post(`${path}/what-if`, { hypothesis, claim: claim.value.trim() || null });
    return answer(session, response);
  }

  const field = (title, hint, control) => h("label.field", h("span", title, h("span.muted", hint)), control);
  const form = h(
    "form.body",
    {
      onsubmit: action(result, submit),
      onkeydown: (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && form.requestSubmit(),
    },
    h("div.field", h("span", "Rules", h("span.muted", "a new id adds one; no text drops one")), rows),
    h(
      "div",
      h(
        "button.small",
        { type: "button", onclick: () => addEdit().element.querySelector("input").focus() },
        "Another rule",
      ),
    ),
    field("Facts", "name = value, one a line", facts),
    field("Assumption", "holds before and after the edit", assume),
    field("Claim", "asks about this in place of the expectations", claim),
    h("div.actions", h("button.primary", "Check"), h("span.muted", "Ctrl+Enter. Nothing is saved.")),
  );
  return h("div.split.even", card("Suppose", form), card("Then", result));
}

function editRow(session, path, id, text) {
  const area = h(
    "textarea",
    { rows: 2, placeholder: "retries == 5", spellcheck: "false", "aria-label": "Rule text" },
    text,
  );
  const { input, elements } = idInput(session, "rule", {
    value: id,
    placeholder: "Rule id",
    "aria-label": "Rule id",
    onchange: prefill,
  });
  let stored = "";

  async function prefill() {
    const found = await get(`${path}/item`, { id: input.value }).catch(() => null);
    if (found?.item.type === "rule" && area.value === stored)
      area.value = stored = [found.item.content].flat().join("\n");
  }
  if (id && text === null) prefill();
  return { element: h("div.edit", elements, area), read: () => [input.value.trim(), area.value.trim()] };
}

function readPatch(edits) {
  const ids = edits.map(([id]) => id);
  if (ids.includes("")) throw new Error("Give each rule an id: the one it replaces, or a new one.");
  const twice = ids.find((id, index) => ids.indexOf(id) !== index);
  if (twice) throw new Error(`The rule ${twice} is there twice. Keep one.`);
  return {
    set_rules: Object.fromEntries(edits.filter(([, text]) => text)),
    remove_rules: edits.filter(([, text]) => !text).map(([id]) => id),
  };
}

function readFacts(text) {
  const facts = new Map();
  for (const line of text.split("\n").filter((each) => each.trim())) {
    const [, name, value] = line.match(/^\s*(.+?)\s*==?\s*(\S.*?)\s*$/) ?? [];
    if (!name) throw new Error(`Write the fact “${line.trim()}” as name = value.`);
    if (facts.has(name)) throw new Error(`The fact ${name} is there twice. Keep one.`);
    facts.set(name, readValue(value));
  }
  return Object.fromEntries(facts);
}

// A number that JavaScript would round goes as text, which the server reads exactly.
function readValue(text) {
  if (/^(true|false)$/i.test(text)) return text.toLowerCase() === "true";
  if (/^(["']).*\1$/.test(text)) return text.slice(1, -1).replace(/^\?/, "??");
  return /^-?\d+(\.\d+)?$/.test(text) && text.length < 16 ? Number(text) : text;
}
