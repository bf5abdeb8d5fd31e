// Everything about the item that `?item=` names.

import { get, sessionPath } from "./api.js";
import { diff } from "./diff.js";
import { h } from "./dom.js";
import { codeListing, evidence } from "./evidence.js";
import { ago, number, place, ruleText } from "./format.js";
import { follow } from "./live.js";
import { changed, param, sessionLink } from "./route.js";
import { card, fields, itemLinks, kind, markBadge, problem, values } from "./widgets.js";

const OUTCOMES = { fail: "Fails", unknown: "Undecided" };

export function itemPanel(session, signal) {
  const into = h("div.item", { tabindex: "-1" });
  let opened = "";
  let opener = null;

  async function load() {
    const id = param("item");
    const found = id ? await get(sessionPath(session, "item"), { id }, signal) : null;
    if (found?.item.type !== "tracked") return found;
    const past = await get(sessionPath(session, "history"), { id, limit: 1 }, signal).catch(() => null);
    return { ...found, lastChange: past?.entries[0]?.diffs?.[0] };
  }

  function show(found) {
    if (param("item") !== opened && found) {
      opener = document.activeElement.dataset.key;
      queueMicrotask(() => reveal(into));
    }
    opened = param("item");
    return found && describe(session, found);
  }

  function closeOnEscape({ key }) {
    if (key !== "Escape" || !param("item") || document.querySelector("dialog")) return;
    [...document.querySelectorAll("[data-key]")].find((control) => control.dataset.key === opener)?.focus();
    location.assign(changed({ item: "" }));
  }

  follow({ signal, session, into, load, show });
  document.addEventListener("keydown", closeOnEscape, { signal });
  return into;
}

function reveal(panel) {
  panel.focus();
  const line = panel.querySelector(".line.failing");
  line?.parentElement.scrollTo(0, line.offsetTop - line.parentElement.clientHeight / 2);
}

function statement(item, code) {
  if (item.type === "concept") return h("p", h("strong", item.concept), ": ", item.meaning);
  if (item.type === "code_binding")
    return [h("p", h("code", place(item))), item.line_excerpt && h("pre", item.line_excerpt)];
  if (item.type === "tracked")
    return [
      h("p", h("code", item.path)),
      item.unreadable && problem(item.unreadable),
      item.settings && h("p", values(item.settings)),
      code && codeListing(code),
    ];
  if (item.type !== "expectation") return code ? codeListing(code) : h("pre", ruleText(item.content));
  const subject = [item.kind, item.of && `of ${item.of}`, item.steps && `(${item.steps.join(", ")})`].filter(Boolean);
  return h(
    "pre",
    item.claim
      ? [h("span.muted", `${subject.join(" ")} `), ruleText(item.claim)]
      : `${item.a_ref} ${item.kind} ${item.b_ref}`,
  );
}

const placeLine = (at) => h("p.place", h("code", place(at)), markBadge(at.mark), at.text && h("code.muted", at.text));

function behindRows(session, { behind, behind_count }) {
  const row = ({ id, text, mark, places }) =>
    h("li", h("p.chips", itemLinks(session, [id]), markBadge(mark)), h("p", ruleText(text)), places.map(placeLine));
  const more = behind_count - behind.length;
  return h("ul.behind", behind.map(row), more > 0 && h("li.muted", `and ${number(more)} further away`));
}

function describe(session, found) {
  const { item, mark, outcome, code, lost, places, linked, linked_count, lastChange } = found;
  const go = (title, tab, params) => h("a.button.small", { href: sessionLink(session, tab, params) }, title);
  const edit = { rule: { rule: item.id }, bundle: { bundle: item.id }, tracked: { file: item.path } }[item.type];
  const raisingCode = code && code.id !== item.id && codeListing(code, true);
  return card(
    [h("h2.id", item.id), h("a.button.small", { href: changed({ item: "" }), title: "Escape" }, "Close")],
    h(
      "div.body",
      h("p.chips", kind(item.type), markBadge(mark), item.version && h("span.muted", `version ${item.version}`)),
      statement(item, code),
      lost && h("p.notice", lost),
      fields(
        ["Waived", item.waived],
        ["Given", item.facts && values(item.facts)],
        outcome && [OUTCOMES[outcome.status], h("div.evidence", evidence(session, outcome), raisingCode)],
        ["Behind it", found.behind?.length > 0 && behindRows(session, found)],
        ["In the code", places.length > 0 && places.map(placeLine)],
        ["Intent", item.intent],
        ["Why", item.motivation?.rationale],
        ["Prompted by", item.motivation?.motivatedByItem && itemLinks(session, [item.motivation.motivatedByItem])],
        ["Linked to", linked.length > 0 && itemLinks(session, linked, linked_count)],
        [
          "Last change",
          found.changed_at > 0 && [ago(found.changed_at), lastChange?.change === "changed" && diff(lastChange)],
        ],
      ),
      h(
        "div.actions",
        edit && go("What if it changed?", "what-if", edit),
        go("Graph", "graph", { focus: item.id }),
        go("History", "history", { id: item.id }),
      ),
    ),
  );
}
