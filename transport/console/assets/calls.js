// The feed of tool calls, from the audit log.

import { get } from "./api.js";
import { h } from "./dom.js";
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
      drawn.set(key, before.get(key) ?? row(call, session === null));
    }
    return calls.length
      ? [...drawn.values()]
      : empty("No calls yet", h("p", "Each tool call shows here as it is answered."));
  }

  const reload = follow({ signal, into, session, paused, show, load: () => get("calls", { session, limit }, signal) });
  return card([h("h2", "Live calls"), pause], into);
}

function row({ session_id, time, call, response, request_duration_ms }, withSession) {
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
        h("code", name),
        h("span.muted", subject(call.arguments)),
      ),
      outcome(response),
    ),
    h("h3", "Arguments"),
    h("pre", JSON.stringify(call.call_parse_error ?? call.arguments ?? {}, null, 2)),
    h("h3", `Reply, after ${duration(request_duration_ms ?? 0)}`),
    h("pre", typeof response?.result?.text === "string" ? response.result.text : JSON.stringify(response, null, 2)),
  );
}

function subject(given) {
  const patched = Object.keys(given?.hypothesis?.patch?.set_rules ?? {}).join(", ");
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
  return choices.find((choice) => typeof choice === "string" && choice) ?? "";
}

function outcome(response) {
  if (!response?.ok)
    return badge(
      "bad",
      (response?.error?.code ?? "failed")
        .replace(/^E_|_REQUEST$/g, "")
        .replace("_", " ")
        .toLowerCase(),
    );
  const verdict = response.result?.verdict ?? response.result?.status;
  if (verdict)
    return badge(
      Object.keys(TONES).find((tone) => TONES[tone].includes(verdict)) ?? "plain",
      verdict.replace("_", " "),
    );
  return response.warnings?.length ? badge("warn", "warning") : h("span.muted", "ok");
}
