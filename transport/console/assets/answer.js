// Shows the reply of `logic_check` or `logic_ask`.

import { h } from "./dom.js";
import { place } from "./format.js";
import { banner, fields, itemLinks, problem, values } from "./widgets.js";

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

export function answer(session, { ok, error, result, warnings = [] }) {
  if (!ok) return h("div.body", problem(error.message), error.details?.hint && h("p.muted", error.details.hint));
  const { candidate = {}, change = {}, affected = {}, because = {} } = result;
  const links = (ids) => ids?.length > 0 && itemLinks(session, ids);
  const shown = (model) => model && values(model);
  const [before, after] = ["baseline", "candidate"].map(
    (side) => new Map(Object.entries(result.expectations?.[side] ?? {})),
  );
  const failing = (side) => [...side.keys()].filter((id) => side.get(id).status === "fail");
  const failingAfter = (status) => failing(after).filter((id) => before.get(id)?.status === status);
  const broken = failingAfter("pass");
  const failure = (label) => (id) => [
    label,
    [links([id]), after.get(id).counterexample && [" when ", values(after.get(id).counterexample)]],
  ];
  // When there is a change to show, the rows below say all that the summary does.
  const summary = (!result.change || result.verdict === "unknown") && h("p", result.summary);
  return h(
    "div.body",
    banner(...VERDICTS[result.verdict], summary),
    fields(
      ...broken.slice(0, MOST_FAILURES).map(failure("Breaks")),
      ["Also breaks", links(broken.slice(MOST_FAILURES))],
      [result.change ? "Still fails" : "Fails", links(failingAfter("fail"))],
      ["Now fails", links(failingAfter("unknown"))],
      ["Now passes", links(failing(before).filter((id) => after.get(id)?.status === "pass"))],
      ["Rules at odds", links(candidate.unsat_core)],
      ["Facts at odds", candidate.conflicting_facts?.join(", ")],
      ["Drop to repair", links(candidate.repair?.rules)],
      ["The rules become", change.relation],
      ["Newly allowed", shown(change.newly_allowed)],
      ["Newly forbidden", shown(change.newly_forbidden)],
      ["Holds when", shown(result.example)],
      ["Fails when", shown(result.counterexample)],
      ["Proved by", links(because.rules)],
      ["With the facts", because.facts?.join(", ")],
      ["Concepts", links(affected.concepts)],
      ["Code to look at", affected.code_bindings?.map((binding) => h("p", h("code", place(binding))))],
    ),
    warnings.map(({ message }) => h("p.notice", message)),
  );
}
