// Everything about the item that `?item=` names.

import { get } from "./api.js";
import { h } from "./dom.js";
import { place, ruleText } from "./format.js";
import { follow } from "./live.js";
import { changed, param, sessionLink } from "./route.js";
import { card, fields, itemLinks, kind, markBadge, values } from "./widgets.js";

export function itemPanel(session, signal) {
  const into = h("div.item", { tabindex: "-1" });
  let opened = "";
  let opener = null;

  function show(found) {
    if (param("item") !== opened && found) {
      opener = document.activeElement.dataset.key;
      queueMicrotask(() => into.focus());
    }
    opened = param("item");
    return found && describe(session, found);
  }

  function closeOnEscape({ key }) {
    if (key !== "Escape" || !param("item") || document.querySelector("dialog")) return;
    [...document.querySelectorAll("[data-key]")].find((control) => control.dataset.key === opener)?.focus();
    location.assign(changed({ item: "" }));
  }

  const load = async () =>
    param("item") ? get(`sessions/${encodeURIComponent(session)}/item`, { id: param("item") }, signal) : null;
  follow({ signal, session, into, load, show });
  document.addEventListener("keydown", closeOnEscape, { signal });
  return into;
}

/** What an item says, from its fields at `full` detail. */
export function statement(item) {
  if (item.type === "concept") return h("p", h("strong", item.concept), ": ", item.meaning);
  if (item.type === "code_binding")
    return [h("p", h("code", place(item))), item.line_excerpt && h("pre", item.line_excerpt)];
  if (item.type === "tracked")
    return [
      h("p", h("code", item.path)),
      item.unreadable && h("p", item.unreadable),
      item.settings && h("p", values(item.settings)),
      item.content && h("pre", item.content),
    ];
  if (item.type !== "expectation") return h("pre", ruleText(item.content));
  return h(
    "pre",
    item.claim ? [h("span.muted", `${item.kind} `), ruleText(item.claim)] : `${item.a_ref} ${item.kind} ${item.b_ref}`,
  );
}

function describe(session, { item, mark, counterexample, linked, linked_count }) {
  const go = (title, tab, params) => h("a.button.small", { href: sessionLink(session, tab, params) }, title);
  return card(
    [h("h2.id", item.id), h("a.button.small", { href: changed({ item: "" }), title: "Escape" }, "Close")],
    h(
      "div.body",
      h("p.chips", kind(item.type), markBadge(mark), item.version && h("span.muted", `version ${item.version}`)),
      statement(item),
      fields(
        ["Given", item.facts && values(item.facts)],
        ["Fails when", counterexample && values(counterexample)],
        ["Intent", item.intent],
        ["Why", item.motivation?.rationale],
        ["Prompted by", item.motivation?.motivatedByItem && itemLinks(session, [item.motivation.motivatedByItem])],
        ["Linked to", linked.length > 0 && itemLinks(session, linked, linked_count)],
      ),
      h(
        "div.actions",
        item.type === "rule" && go("What if it changed?", "what-if", { rule: item.id }),
        go("Graph", "graph", { focus: item.id }),
        go("History", "history", { id: item.id }),
      ),
    ),
  );
}
