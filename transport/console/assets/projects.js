// What agents left for each other: the projects, and one project's tasks, notes and memories.

import { get } from "./api.js";
import { h } from "./dom.js";
import { ago, number } from "./format.js";
import { follow } from "./live.js";
import { memories } from "./memories.js";
import { link, param } from "./route.js";
import { section, tasks } from "./tasks.js";
import { badge, card, disclosures, empty, fields, heading, showMore, table } from "./widgets.js";

const INFERRED = { failed: "Failed", verified: "Worked", decisions: "Decided", files: "Files", commands: "Commands" };
const limit = (usual) => Number.parseInt(param("limit")) || usual;

export function projects(name, signal) {
  const everywhere = memories("Global memories", null, signal, "global-");
  if (name) {
    return [
      heading(name, "What the next agent learns when it resumes."),
      h(
        "div.split.wide",
        h("div.stack", tasks(name, signal), records(name, signal)),
        h("div.stack", memories("Memories", name, signal), everywhere),
      ),
    ];
  }
  const into = h("section.card");
  follow({ signal, into, load: () => get("projects", { limit: limit(100) }, signal), show: showList });
  return [heading("Projects", "Memory belongs to projects, and every session shares it."), into, everywhere];
}

function showList({ projects: found, more }) {
  if (!found.length) {
    const tools = [h("code", "checkpoint"), " or ", h("code", "remember")];
    return empty(
      "No project is on record",
      h("p", "One appears when an agent calls ", tools, ". Ask yours to leave a checkpoint before it stops."),
    );
  }
  const row = ({ name, task, checkpoints, memories: count, queued, active }) =>
    h(
      "tr",
      h("td", h("a.id.row-link", { href: link(["projects", name]) }, name)),
      h("td", task),
      h("td.figure", number(checkpoints)),
      h("td.figure", number(count), " ", queued > 0 && badge("warn", `${queued} to review`)),
      h("td.muted.tight", ago(active)),
    );
  const headers = ["Project", "Last task", "Checkpoints", "Memories", "Active"];
  return [table(headers, found.map(row)), more && showMore("limit", limit(100))];
}

function records(name, signal) {
  const into = h("div.stack");
  const disclosure = disclosures(into);
  const show = ({ checkpoints, notes, more }) => [
    notes.length > 0 &&
      card(
        "Notes that no checkpoint holds yet",
        notes.map((note) => h("div.memory", h("p", note))),
      ),
    checkpoints.length > 0 &&
      card(
        "Checkpoints, as they were saved",
        checkpoints.map((each) => checkpoint(each, disclosure)),
        more && checkpoints.length >= limit(20) && showMore("limit", limit(20)),
      ),
  ];
  follow({ signal, into, show, load: () => get("project", { name, limit: limit(20) }, signal) });
  return into;
}

// A checkpoint's entries are shown under its task, where their claims are checked. An auto record has no task.
function checkpoint({ id, time, agent, auto, task, state, next, entries }, disclosure) {
  const summary = [
    h("span.muted", id),
    h("span.grow", task || "Untitled"),
    auto && badge("warn", "unverified"),
    h("span.muted", ago(time)),
  ];
  const inferred = Object.entries(auto ? INFERRED : {}).map(([kind, label]) => [
    label,
    entries[kind] && section(kind, entries[kind].shown),
  ]);
  return disclosure(
    `checkpoint ${id}`,
    false,
    summary,
    fields(["By", agent], ["State", state], ["Next, then", next], ...inferred),
  );
}
