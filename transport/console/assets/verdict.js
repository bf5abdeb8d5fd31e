// The banner that says whether a session's rules hold, and all that qualifies it.

import { post, sessionPath } from "./api.js";
import { h, kept } from "./dom.js";
import { evidence, reasonText } from "./evidence.js";
import { counted } from "./format.js";
import { refresh } from "./live.js";
import { action, banner, itemLinks } from "./widgets.js";

const SHOWN_WARNINGS = 3;

export function verdict(session, health) {
  const [tone, title, ...detail] = describe(session, health);
  const doubts = doubtsOf(session, health);
  const waived = Object.keys(health.waived);
  const failing = waived.filter((id) => health.waived[id] === "fail").length;
  return banner(
    tone === "good" && doubts.length ? "warn" : tone,
    health.outdated ? `Out of date: ${title[0].toLowerCase()}${title.slice(1)}` : title,
    detail,
    waived.length > 0 &&
      h("p", `Waived, and not counted${failing ? ` (${failing} failing)` : ""}: `, itemLinks(session, waived)),
    doubts,
  );
}

function doubtsOf(session, { state, outdated, unseen, unreadable, stale, warnings }) {
  const others = warnings.slice(SHOWN_WARNINGS).map(({ message }) => h("p", message));
  return [
    outdated && h("p.muted", "The rules have changed since. They will be checked again shortly."),
    unseen && h("p", unseen),
    unreadable.length > 0 &&
      h("p", "Nothing is known of what depends on these unreadable files: ", itemLinks(session, unreadable)),
    stale.length > 0 &&
      h("p", "Bound code has changed, so the rules may no longer describe it: ", itemLinks(session, stale)),
    ...warnings.slice(0, SHOWN_WARNINGS).map(({ message }) => h("p", message)),
    warnings.some(({ code }) => code === "W_UNCHECKED") && state !== "unknown" && tryLonger(session),
    others.length > 0 && h("details", h("summary", "More warnings"), others),
  ].filter(Boolean);
}

function describe(session, { state, conflict, failures, failing, undecided, passing, reason, waived }) {
  const failure = (found) =>
    h("div.failure", itemLinks(session, [found.id]), h("div.evidence", evidence(session, found)));
  switch (state) {
    case "empty":
      return [
        "plain",
        "No rules yet",
        h("p", "Once there are some, this says whether they agree and whether every expectation holds."),
      ];
    case "conflict":
      return [
        "bad",
        "The rules contradict each other",
        h("p", "Nothing can be proved until one of these changes: ", itemLinks(session, conflict)),
      ];
    case "failing": {
      const title = `${counted(failing, "expectation")} of ${failing + undecided + passing} ${failing === 1 ? "fails" : "fail"}`;
      const others = undecided ? `, and ${undecided} ${undecided === 1 ? "is" : "are"} undecided` : "";
      return ["bad", title + others, failures.map(failure)];
    }
    case "holds":
      return [
        "good",
        passing === 1 ? "The expectation holds" : `All ${counted(passing, "expectation")} hold`,
        h("p", "The rules agree, and the solver proved it."),
      ];
    case "consistent": {
      const lack = Object.keys(waived).length ? "Every expectation is waived" : "There is no expectation";
      const advice = [
        ", so no edit can be proved safe yet. Agents add one with ",
        h("code", "logic_set_expectation"),
        ".",
      ];
      return ["plain", "The rules agree", h("p", lack, advice)];
    }
    default:
      return ["warn", "Undecided", h("p", reasonText(reason)), tryLonger(session)];
  }
}

function tryLonger(session) {
  const outcome = h("span");
  const insist = action(outcome, async () => {
    const { state } = await post(sessionPath(session, "health")).finally(refresh);
    return state === "unknown" && "Still undecided.";
  });
  const button = h("button.small", { onclick: insist, title: "The session's agents wait meanwhile" }, "Try for 20 s");
  return kept(h("div.actions", button, outcome));
}
