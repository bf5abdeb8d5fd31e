// A session's revisions, or those of the item that `?id=` names.

import { get } from "./api.js";
import { h } from "./dom.js";
import { ago, number } from "./format.js";
import { statement } from "./item.js";
import { follow } from "./live.js";
import { changed, param, sessionLink } from "./route.js";
import { empty } from "./widgets.js";

export function history(session, signal) {
  const into = h("section.card");
  const load = () =>
    get(`sessions/${encodeURIComponent(session)}/history`, { id: param("id"), cursor: param("cursor") }, signal);
  follow({ signal, session, into, load, show: (data) => show(session, data) });
  return into;
}

function show(session, { entries = [], next_cursor }) {
  const id = param("id");
  const go = (title, params) => h("a.button.small", { href: changed(params), "data-key": title }, title);
  return [
    h(
      "header",
      h("h2", id ? ["Revisions of ", h("code", id)] : "Revisions"),
      id && go("All items", { id: "", cursor: "" }),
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
        param("cursor") && go("Newest", { cursor: "" }),
        next_cursor && go("Older", { cursor: next_cursor }),
      ),
  ];
}

function entry(session, { revision, time, tool, changed: ids = [], changed_count, item }, only) {
  const chips = ids.map((id) => h("a.chip", { href: sessionLink(session, "history", { id }) }, id));
  const what = only
    ? item
      ? statement(item)
      : h("p.muted", "Removed")
    : h("span.chips", chips, changed_count > ids.length && h("span.muted", `and ${number(changed_count - ids.length)} more`));
  return h(
    "li",
    h("span.revision", revision),
    h("code", tool),
    h("div", what, item?.motivation && h("p.muted", item.motivation.rationale)),
    ago(time),
  );
}
