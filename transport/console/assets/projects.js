// What agents left for each other: projects, and one project's checkpoints, notes and memories.

import { get } from "./api.js";
import { h } from "./dom.js";
import { ago, counted, number, ruleText } from "./format.js";
import { follow } from "./live.js";
import { changed, link, param } from "./route.js";
import { badge, banner, card, empty, fields, heading, table } from "./widgets.js";

const SECTIONS = {
  blockers: "Blockers",
  failed: "Dead ends",
  verified: "Verified",
  decisions: "Decisions",
  questions: "Questions",
  notes: "Notes",
  files: "Files",
  commands: "Commands",
};
const MOST_ROWS = 1000;

export function projects(name, signal) {
  const into = h("div.stack");
  const limit = () => Number.parseInt(param("limit")) || (name ? 20 : 100);
  const more = () =>
    limit() < MOST_ROWS &&
    h(
      "div",
      h("a.button", { href: changed({ limit: Math.min(limit() * 4, MOST_ROWS) }), "data-key": "more" }, "Show more"),
    );
  const opened = new Map();
  const load = () => get(name ? "project" : "projects", { name, limit: limit() }, signal);
  follow({
    signal,
    into,
    load,
    show: (data) => [name ? showProject(data, opened) : showList(data), data.more && more()],
  });
  return [
    heading(
      name ?? "Projects",
      name ? "What the next agent learns when it resumes." : "Memory belongs to projects, and every session shares it.",
    ),
    into,
  ];
}

function showList({ projects }) {
  if (!projects.length) {
    return h(
      "section.card",
      empty(
        "No project is on record",
        h(
          "p",
          "One appears when an agent calls ",
          h("code", "checkpoint"),
          " or ",
          h("code", "remember"),
          ". Ask yours to leave a checkpoint before it stops.",
        ),
      ),
    );
  }
  const row = ({ name, task, checkpoints, memories, queued, active }) =>
    h(
      "tr",
      h("td", h("a.id.row-link", { href: link(["projects", name]) }, name)),
      h("td", task),
      h("td.figure", number(checkpoints)),
      h("td.figure", number(memories), " ", queued > 0 && badge("warn", `${queued} to review`)),
      h("td.muted.tight", ago(active)),
    );
  return h("section.card", table(["Project", "Last task", "Checkpoints", "Memories", "Active"], projects.map(row)));
}

function showProject({ checkpoints, memories, notes }, opened) {
  const next = checkpoints.find((each) => !each.auto)?.next;
  const none = (title, tool) => empty(title, h("p", "Agents leave them with ", h("code", tool), "."));
  return [
    next ? banner("plain", "Next step", h("p", next)) : null,
    h(
      "div.split",
      card(
        "Checkpoints",
        checkpoints.length
          ? checkpoints.map((each, index) => checkpoint(each, opened, index === 0))
          : none("No checkpoints", "checkpoint"),
      ),
      h(
        "div.stack",
        notes.length > 0 &&
          card(
            "Notes that no checkpoint holds yet",
            notes.map((note) => h("p.memory", note)),
          ),
        card("Memories", memories.length ? memories.map(memory) : none("No memories", "remember")),
      ),
    ),
  ];
}

function checkpoint({ id, time, agent, successor, auto, task, intent, state, next, entries, rules }, opened, isLatest) {
  return h(
    "details.checkpoint",
    { open: opened.get(id) ?? isLatest, ontoggle: ({ target }) => opened.set(id, target.open) },
    h(
      "summary",
      { "data-key": `checkpoint ${id}` },
      h("span.id.grow", task || `Checkpoint ${id}`),
      auto && badge("warn", "unverified"),
      h("span.muted", ago(time)),
    ),
    h(
      "div.body",
      fields(
        ["By", successor ? `${agent}, for ${successor}` : agent],
        ["Intent", intent],
        ["State", state],
        ["Next", next],
        ...Object.entries(SECTIONS).map(([kind, title]) => [title, entries[kind] && section(kind, entries[kind])]),
        [
          "Rules",
          rules > 0 && [
            `${counted(rules, "rule")} kept. Load them with `,
            h("code", `logic_apply {"from_checkpoint": ${id}}`),
          ],
        ],
      ),
    ),
  );
}

function section(kind, { shown, count }) {
  const isLiteral = kind === "files" || kind === "commands";
  const entry = ({ text, claim }) =>
    h("li", isLiteral ? h("code", text) : text, claim && [" ", h("span.chip", ruleText(claim))]);
  return h("ul.entries", shown.map(entry), count > shown.length && h("li.muted", `and ${count - shown.length} more`));
}

function memory({ id, kind, text, visibility, disputed, time }) {
  return h(
    "div.memory",
    h("p", text),
    h(
      "p.chips.muted",
      `#${id} · ${kind} ·`,
      ago(time),
      visibility !== "normal" && badge("plain", visibility),
      disputed && h("a", { href: link(["review"]) }, badge("warn", "disputed")),
    ),
  );
}
