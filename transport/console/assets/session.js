// One session: whether its rules hold, its tabs, and reset and delete.

import { get, post, remove } from "./api.js";
import { callFeed } from "./calls.js";
import { h, kept } from "./dom.js";
import { counted } from "./format.js";
import { graph } from "./graph.js";
import { history } from "./history.js";
import { follow, refresh } from "./live.js";
import { sessionLink } from "./route.js";
import { rules } from "./rules.js";
import { whatIf } from "./what-if.js";
import { action, banner, confirmFirst, empty, heading, itemLinks, values } from "./widgets.js";

const TABS = new Map([
  ["rules", ["Rules", rules]],
  ["graph", ["Graph", graph]],
  ["what-if", ["What if", whatIf]],
  ["history", ["History", history]],
  ["calls", ["Calls", (session, signal) => callFeed(session, signal, 200)]],
]);

// The last verdict stays up while the next tab loads, so the page does not jump.
let last = { session: null };

export function sessionPage(session, tab, signal) {
  if (last.session !== session)
    last = {
      session,
      verdict: h("div.verdict", { role: "status" }, banner("plain", "Checking the rules")),
      about: h("span"),
    };
  const { verdict, about } = last;

  function show(health) {
    about.textContent = `Revision ${health.revision}`;
    refresh(); // The other views mark items from this verdict.
    return describe(session, health);
  }
  // The tab asks first, so that it need not wait for the solver.
  const content = TABS.get(tab)?.[1](session, signal) ?? empty("There is no such tab");
  follow({
    signal,
    session,
    into: verdict,
    show,
    load: () => get(`sessions/${encodeURIComponent(session)}/health`, {}, signal),
  });

  const tabLink = ([name, [title]]) =>
    h("a", { href: sessionLink(session, name), "aria-current": name === tab && "page" }, title);
  return [
    heading(
      session,
      about,
      h("button", { onclick: () => reset(session) }, "Reset"),
      h("button", { onclick: () => erase(session) }, "Delete"),
    ),
    verdict,
    h("nav.tabs", { "aria-label": "Session" }, [...TABS].map(tabLink)),
    content,
  ];
}

function describe(session, { state, conflict, failures, failing, undecided, passing, reason, outdated, unseen }) {
  const note = [
    outdated && h("p.muted", "The rules have changed since. They will be checked again shortly."),
    unseen && h("p", unseen),
  ];
  const failure = ({ id, counterexample, reason }) =>
    h(
      "p",
      itemLinks(session, [id]),
      counterexample
        ? [" fails when ", values(counterexample)]
        : ` fails${reason ? `: ${reason.replaceAll("_", " ")}` : ""}`,
    );
  switch (state) {
    case "empty":
      return banner(
        "plain",
        "No rules yet",
        h("p", "Once there are some, this says whether they agree and whether every expectation holds."),
      );
    case "conflict":
      return banner(
        "bad",
        "The rules contradict each other",
        h("p", "Nothing can be proved until one of these changes: ", itemLinks(session, conflict)),
        note,
      );
    case "failing":
      return banner(
        "bad",
        `${counted(failing, "expectation")} of ${failing + undecided + passing} ${failing === 1 ? "fails" : "fail"}`,
        failures.map(failure),
        note,
      );
    case "holds":
      return banner(
        "good",
        passing === 1 ? "The expectation holds" : `All ${counted(passing, "expectation")} hold`,
        h("p", "The rules agree, and the solver proved it."),
        note,
      );
    case "consistent":
      return banner(
        "plain",
        "The rules agree",
        h(
          "p",
          "There is no expectation, so no edit can be proved safe yet. Agents add one with ",
          h("code", "logic_set_expectation"),
          ".",
        ),
        note,
      );
    default:
      return banner(
        "warn",
        "Undecided",
        h("p", reason === "timeout" ? "The solver ran out of time." : reason),
        note,
        tryLonger(session),
      );
  }
}

function tryLonger(session) {
  const outcome = h("span");
  const insist = action(outcome, async () => {
    const { state } = await post(`sessions/${encodeURIComponent(session)}/health`).finally(refresh);
    return state === "unknown" && "Still undecided.";
  });
  const button = h("button.small", { onclick: insist, title: "The session's agents wait meanwhile" }, "Try for 20 s");
  return kept(h("div.actions", button, outcome));
}

function reset(session) {
  const wipe = h("input", { type: "checkbox" });
  confirmFirst({
    title: `Reset ${session}?`,
    detail: [
      h("p", "This removes all its rules, concepts and bindings. History stays, so an agent can restore them."),
      h("label.check", wipe, "Also delete the audit log, for good"),
    ],
    verb: "Reset",
    work: () => post(`sessions/${encodeURIComponent(session)}/reset`, { wipe_logs: wipe.checked }).then(refresh),
  });
}

function erase(session) {
  confirmFirst({
    title: `Delete ${session}?`,
    detail: h(
      "p",
      "Its rules, history and audit log go for good. Memories and checkpoints belong to projects, and stay.",
    ),
    verb: "Delete",
    work: () => remove(`sessions/${encodeURIComponent(session)}`).then(() => location.assign("#/")),
  });
}
