// The pieces that several views share.

import { fill, h } from "./dom.js";
import { kindName, number } from "./format.js";
import { changed, param, replace, sessionLink } from "./route.js";

const MOST_ROWS = 1000;

/** A tone is `good`, `bad`, `warn` or `plain`. The words carry the meaning; colour only repeats it. */
export const badge = (tone, text) => h(`span.badge.${tone}`, text);
export const kind = (type) => h(`span.kind.${type}`, kindName(type));
export const problem = (message) => h("p.problem", { role: "alert" }, message);
export const empty = (title, ...advice) => h("div.empty", h("h3", title), advice);
export const card = (title, ...content) =>
  h("section.card", h("header", typeof title === "string" ? h("h2", title) : title), content);
export const heading = (title, about, ...actions) =>
  h("header.page", h("div", h("h1", title), h("p.muted", about)), h("div.actions", actions));

const SIGNS = { good: "✓", bad: "✕", warn: "?", plain: "i" };
export const banner = (tone, title, ...detail) =>
  h(`div.banner.${tone}`, h("span.sign", { "aria-hidden": "true" }, SIGNS[tone]), h("div", h("strong", title), detail));

const MARKS = {
  conflict: ["bad", "in conflict"],
  fail: ["bad", "fails"],
  pass: ["good", "passes"],
  unknown: ["warn", "undecided"],
  changed: ["warn", "code changed"],
  unreadable: ["bad", "cannot be read"],
  missing: ["warn", "file missing"],
  lost: ["warn", "loses cases"],
  waived: ["plain", "waived"],
};
export const markOf = (mark) => MARKS[mark] ?? ["", ""];
export const markBadge = (mark) => mark in MARKS && badge(...MARKS[mark]);

export function itemLinks(session, ids, total = ids.length) {
  const shown = ids.slice(0, 30).map((id) => h("a.chip", { href: sessionLink(session, "rules", { item: id }) }, id));
  return h("span.chips", shown, total > shown.length && h("span.muted", `and ${number(total - shown.length)} more`));
}

export const values = (model) =>
  h(
    "span.chips",
    Object.entries(model).map(([name, value]) => h("code.value", `${name} = `, h("b", valueText(value)))),
  );
const valueText = (value) =>
  typeof value === "string" && /^-?[\d./]+\??$/.test(value) ? value : JSON.stringify(value);

/** A list of `[label, content]`. Rows with no content are left out. */
export const fields = (...rows) =>
  h(
    "dl",
    rows.filter((row) => row?.[1]).map(([label, content]) => [h("dt", label), h("dd", content)]),
  );

/** On a narrow screen a row becomes a block, so each cell also carries its column's name. */
export function table(headers, rows) {
  for (const row of rows) headers.forEach((header, index) => (row.cells[index].dataset.label = header));
  const titles = headers.map((header) => h("th", { scope: "col" }, header));
  return h("table", h("thead", h("tr", titles)), h("tbody", rows));
}

/** A field that is kept equal to one of the address's parameters. Typing drops the parameter `paging`. */
export function searchField(name, label, placeholder, signal, paging) {
  const oninput = () => replace({ [name]: input.value, [paging]: "" });
  const input = h("input", { type: "search", value: param(name), placeholder, "aria-label": label, oninput });
  window.addEventListener("hashchange", () => document.activeElement !== input && (input.value = param(name)), {
    signal,
  });
  return input;
}

/** A link to another page of a card's list, which is then read from its top. */
export function pageLink(title, params, key = title) {
  const onclick = ({ target }) => target.closest(".card").scrollIntoView();
  return h("a.button.small", { href: changed(params), "data-key": key, onclick }, title);
}

/** A link that raises the limit in the parameter `name`. */
export function showMore(name, limit) {
  const href = changed({ [name]: Math.min(limit * 4, MOST_ROWS) });
  return limit < MOST_ROWS && h("footer", h("span"), h("a.button.small", { href, "data-key": name }, "Show more"));
}

/** Gives a function that makes `details` elements for `into`, which stay as the reader left them over redraws. */
export function disclosures(into) {
  const opened = new Map();
  into.addEventListener("toggle", ({ target }) => opened.set(target.firstChild.dataset.key, target.open), true);
  return (key, isOpen, summary, content) =>
    h(
      "details.disclosure",
      { open: opened.get(key) ?? isOpen },
      h("summary", { "data-key": key }, summary),
      h("div.body", content),
    );
}

export const notices = (warnings = []) => warnings.map(({ message }) => h("p.notice", message));

export const tokenAdvice = () =>
  h(
    "p",
    "First set ",
    h("code", "LOGIC_TOKEN"),
    " to what ",
    h("code", "logic-actors token --session my-project"),
    " prints where the server runs.",
  );

export function shellCommand(text) {
  async function copy({ target }) {
    getSelection().selectAllChildren(target.previousSibling);
    // Pages that are neither local nor https have no clipboard.
    const copied = await navigator.clipboard?.writeText(text).then(
      () => true,
      () => false,
    );
    target.textContent = copied ? "Copied" : "Selected";
  }
  return h("div.shell", h("code", text), h("button.small", { onclick: copy }, "Copy"));
}

/** A click or submit handler that runs `work` once at a time, and shows what it returns, or its failure, in `into`. */
export function action(into, work) {
  return async (event) => {
    event.preventDefault();
    // The second click of a double click may land on a control that has only just moved there.
    if (into.ariaBusy === "true" || event.detail > 1) return;
    into.ariaBusy = "true";
    fill(into, await work().catch((error) => problem(error.message)));
    into.ariaBusy = "false";
  };
}

/** Asks before something that is hard to undo. `work` runs on yes; the dialog stays open if it fails. */
export function confirmFirst({ title, detail, verb, work, tone = "danger" }) {
  const outcome = h("div");
  const yes = action(outcome, () => work().then(() => dialog.close()));
  const dialog = h(
    "dialog",
    { "aria-label": title, onclose: () => dialog.remove() },
    h("h2", title),
    detail,
    outcome,
    h(
      "div.actions",
      h("button", { onclick: () => dialog.close() }, "Cancel"),
      h(`button.${tone}`, { onclick: yes }, verb),
    ),
  );
  document.body.append(dialog);
  dialog.showModal();
}
