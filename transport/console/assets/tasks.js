// A project's tasks as `resume` gives them, with each claim put to one session's rules.

import { get } from "./api.js";
import { h } from "./dom.js";
import { ago, counted, number, ruleText } from "./format.js";
import { follow } from "./live.js";
import { changed, param } from "./route.js";
import { badge, banner, card, disclosures, empty, fields, notices, showMore } from "./widgets.js";

const SECTIONS = {
  alarms: "No longer holds",
  blockers: "Blockers",
  failed: "Dead ends",
  verified: "Verified",
  decisions: "Decisions",
  questions: "Open questions",
  notes: "Notes",
  files: "Files",
  commands: "Commands",
};
const TONES = { proved: "good", broken: "bad", reopened: "bad", unchecked: "warn", recorded: "warn" };
const PAGE = 10;

export function tasks(project, signal) {
  const into = h("div.stack");
  const disclosure = disclosures(into);
  const limit = () => Number.parseInt(param("tasks")) || PAGE;
  const load = () => get("tasks", { project, session: param("session"), limit: limit() }, signal);
  const show = (found) => [
    found.claims > 0 && claims(found),
    card(
      "Tasks",
      found.tasks.length
        ? found.tasks.map((each, index) => task(each, disclosure, index === 0))
        : empty("No checkpoints", h("p", "Agents leave them with ", h("code", "checkpoint"), ".")),
      found.more && showMore("tasks", limit()),
    ),
  ];
  follow({ signal, into, load, show });
  return into;
}

function claims({ claims: count, alarms, session, sessions, warnings }) {
  const option = (id) => h("option", { value: id, selected: id === session }, id);
  const choice = h(
    "select",
    {
      "aria-label": "Session",
      "data-key": "session",
      onchange: ({ target }) => location.assign(changed({ session: target.value })),
    },
    !session && h("option", { value: "" }, "Choose a session"),
    sessions.map(option),
  );
  const [tone, title] = alarms.length
    ? ["bad", `${counted(alarms.length, "claim")} no longer ${alarms.length === 1 ? "holds" : "hold"}`]
    : session
      ? ["plain", `${counted(count, "claim")} on record`]
      : ["warn", `${counted(count, "claim")} not checked`];
  return banner(
    tone,
    title,
    alarms.length > 0 && section("alarms", alarms),
    h("p", "Claims are put to the rules of ", choice),
    notices(warnings),
  );
}

function task(
  { id, time, agent, successor, done, task: title, intent, state, next, code, ...rest },
  disclosure,
  isFirst,
) {
  const { entries, rules, unread, since_next, last_step } = rest;
  const alarms = entries.alarms?.length;
  const summary = [
    h("span.id.grow", title || "Untitled"),
    alarms && badge("bad", `${alarms} no longer ${alarms === 1 ? "holds" : "hold"}`),
    done && badge("plain", "done"),
    h("span.muted", ago(time)),
  ];
  const load = h("code", `logic_apply {"from_checkpoint": "${id}"}`);
  const body = fields(
    [done ? "Closed with" : "Next step", next && h("strong", next)],
    ["Last step given", last_step && section("step", [last_step])],
    ["Later, on that step", since_next.length > 0 && section("later", since_next)],
    ["Why", intent],
    ["State", state],
    ["Code", code.length > 0 && section("code", code, id)],
    ...Object.entries(SECTIONS).map(([kind, label]) => [label, entries[kind] && section(kind, entries[kind], id)]),
    ["Left out", unread > 0 && `${number(unread)} older ${unread === 1 ? "entry" : "entries"}`],
    ["Saved", [`Checkpoint ${id}, by `, h("bdi", agent), successor && [" for ", h("bdi", successor)]]],
    ["Rules", rules > 0 && [`${counted(rules, "rule")} kept. Load them with `, load]],
  );
  return disclosure(`task ${title || id}`, isFirst, summary, body);
}

/** `latest` is the checkpoint whose entries need no credit. */
export function section(kind, entries, latest) {
  const file = (each) => [h("code", each.text), credit(each, latest)];
  const item = (each) => h("li", kind === "files" ? file(each) : entry(each, kind, latest));
  if (kind !== "commands") return h("ul.entries", entries.map(item));
  const command = ({ text }) => h("pre", text);
  return h("div.evidence", entries.map(command), credit(entries[0], latest));
}

const credit = ({ checkpoint }, latest) =>
  checkpoint && checkpoint !== latest && h("span.muted", ` (checkpoint ${checkpoint})`);

function entry({ text, claim, status, reason, kind, checkpoint, later = [] }, section, latest) {
  const was = section === "alarms" && h("span.muted", kind === "failed" ? "Was a dead end: " : "Was verified: ");
  return [
    h("p", was, h("bdi", text), credit({ checkpoint }, latest)),
    claim &&
      h(
        "p.chips",
        h("span.chip", ruleText(claim)),
        badge(TONES[status ?? "unchecked"] ?? "plain", status ?? "unchecked"),
      ),
    reason &&
      h(
        "p.muted",
        reason.split("`").map((part, index) => (index % 2 ? h("code", part) : part)),
      ),
    later.map((newer) => h("p.overtaken", "May be overtaken by the later: ", h("bdi", newer.text))),
  ];
}
