// A session's revisions, or those of the item that `?id=` names.

import { get, sessionPath } from "./api.js";
import { diff } from "./diff.js";
import { h } from "./dom.js";
import { ago, number } from "./format.js";
import { follow } from "./live.js";
import { param, sessionLink } from "./route.js";
import { badge, empty, kind, pageLink } from "./widgets.js";

const TONES = { added: "good", changed: "warn", removed: "bad" };

export function history(session, signal) {
  const into = h("section.card");
  const load = () => get(sessionPath(session, "history"), { id: param("id"), cursor: param("cursor") }, signal);
  follow({ signal, session, into, load, show: (data) => show(session, data) });
  return into;
}

function show(session, { entries = [], next_cursor }) {
  const id = param("id");
  return [
    h(
      "header",
      h("h2", id ? ["Revisions of ", h("code", id)] : "Revisions"),
      id && pageLink("All items", { id: "", cursor: "" }),
    ),
    entries.length
      ? h(
          "ol.timeline",
          entries.map((each) => entry(session, each, id)),
        )
      : empty("No revisions", h("p", "Every write that changes something is kept here, and can be undone.")),
    entries.length > 0 &&
      h(
        "footer",
        h("span.muted", "An agent goes back to one with ", h("code", "logic_apply {restore_revision}"), "."),
        param("cursor") && pageLink("Newest", { cursor: "" }),
        next_cursor && pageLink("Older", { cursor: next_cursor }),
      ),
  ];
}

function entry(session, { revision, time, tool, changed: ids = [], changed_count, diffs = [] }, only) {
  const chip = (id) => h("a.chip", { href: sessionLink(session, "history", { id }) }, id);
  const change = (each) =>
    h("div.change", h("p.chips", badge(TONES[each.change], each.change), kind(each.type), chip(each.id)), diff(each));
  const others = only ? [] : ids.filter((id) => !diffs.some((each) => each.id === id));
  const more = only ? 0 : changed_count - ids.length;
  const rest =
    others.length > 0 && h("p.chips", others.map(chip), more > 0 && h("span.muted", `and ${number(more)} more`));
  return h(
    "li",
    { "data-revision": revision },
    h("span.revision", revision),
    h("code", tool),
    h("div.evidence", diffs.map(change), rest),
    ago(time),
  );
}
