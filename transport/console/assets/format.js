// Numbers, times and rule text, as a person reads them.

import { h } from "./dom.js";

export const number = (count) => count.toLocaleString("en");
export const counted = (count, word) => `${number(count)} ${word}${count === 1 ? "" : "s"}`;
export const duration = (ms) => (ms < 1000 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(1)} s`);

const toDate = (when) => new Date(typeof when === "number" ? when * 1000 : when);

function age(date) {
  const minutes = Math.floor((Date.now() - date) / 60000);
  if (minutes < 1) return "just now";
  if (minutes < 60) return `${minutes} min ago`;
  return minutes < 1440 ? `${Math.floor(minutes / 60)} h ago` : `${counted(Math.floor(minutes / 1440), "day")} ago`;
}

/** "3 min ago", from ISO text or epoch seconds. `updateAges` keeps it true. */
export function ago(when) {
  const date = toDate(when ?? NaN);
  if (Number.isNaN(+date)) return h("span.muted", "never");
  return h("time.age", { datetime: date.toISOString(), title: date.toLocaleString() }, age(date));
}

export function updateAges() {
  for (const time of document.querySelectorAll("time.age")) time.textContent = age(new Date(time.dateTime));
}

export function clock(when) {
  const date = toDate(when);
  const today = date.toDateString() === new Date().toDateString();
  const text = today
    ? date.toLocaleTimeString("en-GB")
    : date.toLocaleDateString("en", { month: "short", day: "numeric" });
  return h("time", { title: date.toLocaleString() }, text);
}

const KEYWORDS =
  "and|or|not|if|else|in|implies|xor|True|False|true|false|assert|forall|exists|declare-\\w+|define-\\w+";
const TOKEN = new RegExp(
  `("(?:[^"\\\\\\n]|\\\\.)*"|'(?:[^'\\\\\\n]|\\\\.)*')|(?<![\\w.])(\\d[\\d_.]*)|\\b(${KEYWORDS})\\b`,
);
const TOKEN_CLASSES = [null, "string", "number", "keyword"];
const MOST_COLOURED = 5000;

export function ruleText(content) {
  const text = [content].flat().join("\n");
  if (text.length > MOST_COLOURED) return h("code.rule", text);
  const part = (piece, index) => (piece && index % 4 ? h(`span.${TOKEN_CLASSES[index % 4]}`, piece) : piece);
  return h("code.rule", text.split(TOKEN).map(part));
}

export function place({ path, from, to }) {
  if (!from) return path;
  return `${path}:${from.line}${to && to.line !== from.line ? `–${to.line}` : ""}`;
}

const KINDS = {
  bundle: "Bundle",
  rule: "Rule",
  expectation: "Expectation",
  concept: "Concept",
  code_binding: "Code",
  tracked: "Tracked",
  name: "Name",
};
export const kindName = (type) => KINDS[type];
