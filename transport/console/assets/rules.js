// A session's items, trouble first. The server filters and pages them.

import { get, sessionPath } from "./api.js";
import { callFeed } from "./calls.js";
import { h } from "./dom.js";
import { number, ruleText } from "./format.js";
import { itemPanel } from "./item.js";
import { follow } from "./live.js";
import { changed, param } from "./route.js";
import { empty, kind, markBadge, markOf, pageLink, searchField } from "./widgets.js";

const PAGE = 50;
const FILTERS = {
  "": "All",
  rule: "Rules",
  expectation: "Expectations",
  tracked: "Tracked",
  bundle: "Bundles",
  concept: "Concepts",
  code_binding: "Code",
};

export function rules(session, signal) {
  const into = h("div");
  const search = searchField("q", "Filter the items", "Filter by id or text  ( / )", signal, "page");

  const page = () => Math.max(1, Number.parseInt(param("page")) || 1);
  const load = () =>
    get(
      sessionPath(session, "items"),
      { q: param("q"), kind: param("kind"), offset: (page() - 1) * PAGE, limit: PAGE },
      signal,
    );
  follow({ signal, session, into, load, show });
  return h(
    "div.split",
    h("section.card.items", h("header", search), into),
    h("div.side", itemPanel(session, signal), callFeed(session, signal)),
  );
}

function show({ items, counts, total, offset }) {
  const all = Object.values(counts).reduce((sum, count) => sum + count, 0);
  if (!all && !param("q")) {
    return empty(
      "Nothing is recorded here",
      h(
        "p",
        "Ask your agent to record what the code does as rules, and what must stay true as expectations. For instance:",
      ),
      h(
        "blockquote",
        "Read the retry logic, record its rules with the logic tools, and check that we can never pass the gateway's deadline.",
      ),
    );
  }
  const filter = ([type, title]) =>
    h(
      "a",
      {
        href: changed({ kind: type, page: "" }),
        "data-key": `kind ${type}`,
        "aria-current": param("kind") === type && "true",
      },
      title,
      h("span.muted", number(type ? (counts[type] ?? 0) : all)),
    );
  return [
    h("nav.filters", { "aria-label": "Kinds" }, Object.entries(FILTERS).map(filter)),
    items.length
      ? h("ul.rows", items.map(row))
      : empty("Nothing matches", h("a", { href: changed({ q: "", kind: "", page: "" }) }, "Show everything")),
    total > PAGE && pager(offset, items.length, total),
  ];
}

function row({ id, type, text, mark }) {
  const isProse = type === "concept";
  return h(
    `li.${markOf(mark)[0]}`,
    { "data-id": id },
    h(
      "a",
      { href: changed({ item: id }), "data-key": `item ${id}`, "aria-current": param("item") === id && "true" },
      kind(type),
      h("span.id", id),
      isProse ? h("span.text", text) : h("span.text", type === "code_binding" ? h("code", text) : ruleText(text)),
      markBadge(mark),
    ),
  );
}

function pager(offset, shown, total) {
  const page = offset / PAGE + 1;
  const step = (title, to, exists) => exists && pageLink(title, { page: to > 1 ? to : "" });
  return h(
    "footer",
    h("span.muted", `${number(offset + 1)}–${number(offset + shown)} of ${number(total)}`),
    step("Previous", page - 1, page > 1),
    step("Next", page + 1, offset + shown < total),
  );
}
