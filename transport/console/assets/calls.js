// The feed of tool calls, from the audit log.

import { get } from "./api.js";
import { h, kept } from "./dom.js";
import { clock, duration } from "./format.js";
import { follow } from "./live.js";
import { badge, card, empty } from "./widgets.js";

const TONES = {
  bad: ["breaks", "conflict", "contradictory", "ruled_out"],
  warn: ["unknown", "tried", "queued"],
  good: ["holds", "fixes"],
};

/** The calls of one session, or of all if it is null. */
export function callFeed(session, signal, limit = 30) {
  const into = h("div.feed");
  const pause = h("button.small", { "aria-pressed": "false", onclick: toggle }, "Pause");
  const paused = () => pause.ariaPressed === "true";
  let drawn = new Map();

  function toggle() {
    pause.ariaPressed = String(!paused());
    pause.textContent = paused() ? "Resume" : "Pause";
    if (!paused()) reload();
  }

  // A call that is already drawn keeps its element, and so stays open if someone is reading it.
  function show({ calls }) {
    const before = drawn;
    drawn = new Map();
    for (const call of calls) {
      let key = JSON.stringify(call);
      while (drawn.has(key)) key += "+";
      drawn.set(key, before.get(key) ?? kept(row(call, session === null)));
    }
    return calls.length
      ? [...drawn.values()]
      : empty("No calls yet", h("p", "Each tool call shows here as it is answered."));
  }

  const reload = follow({ signal, into, session, paused, show, load: () => get("calls", { session, limit }, signal) });
  return card([h("h2", "Live calls"), pause], into);
}

function row({ session_id, time, by, call, response, request_duration_ms }, withSession) {
  const name = call.call_parse_error ? "unreadable request" : String(call.name);
  return h(
    "details.call",
    h(
      "summary",
      { "data-key": `${session_id} ${time} ${name}` },
      clock(time),
      h(
        "span.what",
        withSession && h("span.chip", session_id),
        by === "console" && badge("plain", "console"),
        h("code", name),
        h("span.muted", subject(call.arguments)),
      ),
      outcomes(call.arguments, response),
    ),
    h("h3", "Arguments"),
    h("pre", JSON.stringify(call.call_parse_error ?? call.arguments ?? {}, null, 2)),
    h("h3", `Reply, after ${duration(request_duration_ms ?? 0)}`),
    h("pre", typeof response?.result?.text === "string" ? response.result.text : JSON.stringify(response, null, 2)),
  );
}

function subject(given) {
  const { set_rules, set_bundles, remove_rules, edits } = given?.hypothesis?.patch ?? {};
  const targets = [edits ?? []].flat().map((edit) => edit?.id || edit?.path);
  const patched = [Object.keys({ ...set_rules, ...set_bundles }), remove_rules, targets]
    .flat()
    .filter(isText)
    .join(", ");
  const edited = Array.isArray(given?.ops) ? given.ops.flatMap((op) => op?.id ?? []).join(", ") : "";
  const choices = [
    given?.id,
    edited,
    given?.approach,
    given?.claim,
    patched,
    given?.query,
    given?.task,
    given?.text,
    given?.project,
  ];
  return choices.find(isText) ?? "";
}

const isText = (value) => typeof value === "string" && value !== "";

function outcomes(given, response) {
  const words = (code) =>
    String(code)
      .replace(/^[EW]_|_REQUEST$/g, "")
      .replaceAll("_", " ")
      .toLowerCase();
  if (!response?.ok) return badge("bad", words(response?.error?.code ?? "failed"));
  const { result, warnings = [] } = response;
  const verdict = result?.verdict ?? result?.status;
  const tone = Object.keys(TONES).find((each) => TONES[each].includes(verdict)) ?? "plain";
  const ops = Array.isArray(given?.ops) ? given.ops : [];
  const codes = [...warnings, ...(result?.findings ?? [])].map((each) => each?.code);
  const isStale = ops.some((op) => op?.set?.stale) || codes.some((code) => words(code) === "stale binding");
  const isBroken = result?.claims?.some?.((claim) => ["broken", "reopened"].includes(claim?.status));
  const doubt =
    (isStale && "stale binding") || (isBroken && "no longer holds") || (codes.length > 0 && words(codes[0]));
  const badges = [
    /^true$/i.test(given?.dry_run) && badge("plain", "dry run"),
    verdict && badge(doubt && tone === "good" ? "plain" : tone, words(verdict)),
    doubt && badge("warn", doubt),
  ].filter(Boolean);
  return badges.length ? badges : h("span.muted", "ok");
}
