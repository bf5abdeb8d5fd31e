// Shows the reply of `logic_check` or `logic_ask`.

import { h } from "./dom.js";
import { codeListing, evidence } from "./evidence.js";
import { place } from "./format.js";
import { badge, banner, fields, itemLinks, notices, problem, values } from "./widgets.js";

const MOST_FAILURES = 5;
const VERDICTS = {
  breaks: ["bad", "This breaks something"],
  conflict: ["bad", "Something is wrong, with or without the edit"],
  fixes: ["good", "This fixes it"],
  holds: ["good", "Every expectation holds"],
  consistent: ["plain", "Consistent, but nothing was proved safe"],
  unknown: ["warn", "Undecided"],
  always: ["good", "The claim always holds"],
  sometimes: ["plain", "The claim sometimes holds"],
  never: ["bad", "The claim never holds"],
  contradictory: ["bad", "The premises contradict each other"],
};
const BROKEN_BY_CALLS = ["bad", "Some calls break the claim"];
const STATUSES = { pass: "passes", fail: "fails", unknown: "undecided" };

/** `texts` maps each id that was sent to its text, and "" to the claim's, so that a place in one can be marked. */
export function answer(session, { ok, error, result, warnings = [] }, texts) {
  if (!ok) return [problem(error.message), excerpt(texts, errorPlace(error))];
  const { candidate = {}, change = {}, affected = {}, because = {}, waived = {}, lost } = result;
  const links = (ids) => ids?.length > 0 && itemLinks(session, ids);
  const shown = (model) => model && values(model);
  const why = (found) => h("div.evidence", evidence(session, found), excerpt(texts, found.raised));
  const [tone, title] = result.verdict === "sometimes" && result.trace ? BROKEN_BY_CALLS : VERDICTS[result.verdict];
  const waivedIds = Object.keys(waived);
  const qualified =
    result.verdict === "holds" && waivedIds.length ? "Every expectation that is not waived holds" : title;
  // When there is a change to show, the rows below say all that the summary does.
  const summary = (!result.change || lost || result.verdict === "unknown") && h("p", result.summary);
  return [
    banner(tone === "good" && warnings.length ? "warn" : tone, qualified, summary),
    notices(warnings),
    fields(
      lost && ["Loses a case", [links([lost.rule]), why({ ...lost, counterexample: lost.example, reason: null })]],
      ...expectationRows(result, links, why),
      ["Waived", waivedIds.length > 0 && waivedIds.map((id) => h("p", links([id]), " ", STATUSES[waived[id]]))],
      ["Rules at odds", links(candidate.unsat_core)],
      ["Facts at odds", candidate.conflicting_facts?.join(", ")],
      ["Drop to repair", links(candidate.repair?.rules)],
      ["Functions", change.functions && Object.entries(change.functions).map(functionChange)],
      ["The rules become", change.relation],
      ["Newly allowed", shown(change.newly_allowed)],
      ["Newly forbidden", shown(change.newly_forbidden)],
      ["Holds when", shown(result.example)],
      ["Fails", (result.counterexample || result.trace || result.raised) && why({ ...result, because: null })],
      ["Proved by", links(because.rules)],
      ["With the facts", because.facts?.join(", ")],
      ["Concepts", links(affected.concepts)],
      ["Code to look at", affected.code_bindings?.map((binding) => h("p", h("code", place(binding))))],
    ),
  ];
}

function expectationRows({ expectations = {}, waived = {}, candidate, change, verdict }, links, why) {
  const [before, after] = ["baseline", "candidate"].map(
    (side) => new Map(Object.entries(expectations[side] ?? {}).filter(([id]) => !Object.hasOwn(waived, id))),
  );
  const isInConflict = candidate?.status === "unsat";
  const went = (from, to) =>
    [...after.keys()].filter((id) => before.get(id)?.status === from && after.get(id).status === to);
  const cause = ({ status, ...found }) => (Object.keys(found).length ? why(found) : h("p", "It holds in no case."));
  const failures = (label, ids) => [
    ...ids.slice(0, MOST_FAILURES).map((id) => [label, [links([id]), cause(after.get(id))]]),
    ["And", links(ids.slice(MOST_FAILURES))],
  ];
  return [
    ...failures("Breaks", went("pass", "fail")),
    ...failures(change ? "Still fails" : "Fails", went("fail", "fail")),
    ...failures("Now fails", went("unknown", "fail")),
    ["Undecided", links([...after.keys()].filter((id) => after.get(id).status === "unknown" && !isInConflict))],
    // Under any other verdict the patch may have lost the failing inputs, and not mended them.
    [verdict === "fixes" ? "Now passes" : "Passes, if no case is lost", links(went("fail", "pass"))],
  ];
}

function functionChange([name, { relation, call, before, after, reason }]) {
  const [tone, words] = { same: ["good", "proved the same"], differs: ["warn", "differs"] }[relation] ?? [
    "warn",
    "undecided",
  ];
  const example =
    call && h("p", h("code", call), " was ", h("code.value", before), ", and is now ", h("code.value", after));
  return h("div.evidence", h("p", h("code", name), " ", badge(tone, words)), example, reason && h("p.muted", reason));
}

// The claim is the one text that has no id.
const errorPlace = ({ details = {} }) => ({ ...details, id: details.id ?? "" });

function excerpt(texts, { id, path, line, column } = {}) {
  return line && !path && texts.get(id) ? codeListing({ text: texts.get(id), marks: [{ line, column }] }, true) : null;
}
