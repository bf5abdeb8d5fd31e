// A what-if as the address holds it, and as the server takes it.

/** The parameters of each kind of edit. The first names what is edited. */
export const EDITS = { rule: ["rule", "to"], bundle: ["bundle", "code"], file: ["file", "old", "new"] };
export const FIELDS = ["facts", "assume", "claim", "of"];
const ASSUMPTION = "assumption_1";

/** Gives each edit of a kind as a list of its parameters. One that the address lacks is null. */
export function editsIn(params, kind) {
  const columns = EDITS[kind].map((name) => params.getAll(name));
  return columns[0].map((_, row) => columns.map((column) => column[row] ?? null));
}

/** Gives the request's body, and the texts in it by id. Throws if something is missing or is there twice. */
export function question(params) {
  const [rules, bundles, files] = Object.keys(EDITS).map((kind) => editsIn(params, kind));
  const ids = [...rules, ...bundles].map(([id]) => id);
  if (ids.includes("")) throw new Error("Give each rule and bundle an id: the one it replaces, or a new one.");
  if (files.some(([path]) => !path)) throw new Error("Give the path of the file to edit.");
  const twice = ids.find((id, index) => ids.indexOf(id) !== index);
  if (twice) throw new Error(`${twice} is there twice. Keep one.`);
  const [facts, assume, claim, of] = FIELDS.map((name) => params.get(name));
  const patch = {
    set_rules: Object.fromEntries(rules.filter(([, text]) => text)),
    remove_rules: rules.filter(([, text]) => !text).map(([id]) => id),
    set_bundles: Object.fromEntries(bundles),
    edits: files.map(([path, old, replacement]) => ({ path, old, new: replacement })),
  };
  if (of && !claim) throw new Error("Give the claim that must hold for the class.");
  return {
    body: { hypothesis: { patch, facts: readFacts(facts ?? ""), assumptions: assume ? [assume] : [] }, claim, of },
    texts: new Map([["", claim], [ASSUMPTION, assume], ...rules, ...bundles]),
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
  if (/^(None|null)$/.test(text)) return null;
  if (/^(["']).*\1$/.test(text)) return text.slice(1, -1).replace(/^\?/, "??");
  return /^-?\d+(\.\d+)?$/.test(text) && text.length < 16 ? Number(text) : text;
}
