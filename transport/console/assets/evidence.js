// Why something fails: values, a trace of calls, an exception, and the code with its failing line marked.

import { h } from "./dom.js";
import { ruleText } from "./format.js";
import { itemLinks, values } from "./widgets.js";

const REASONS = {
  timeout: "The solver ran out of time.",
  undecided_before: "It was undecided before, and is not tried again until it changes.",
  rules_contradict: "The rules contradict each other.",
  facts_impossible: "Its facts cannot hold.",
  rule_removed: "A rule that it names is dropped.",
};
const AROUND = 4;

export const reasonText = (reason) => REASONS[reason] ?? reason;

/** Shows the fields that stand beside a counterexample in a reply. */
export function evidence(session, { counterexample = {}, trace, trace_raises = [], stub_results, raised, ...rest }) {
  const { because, reason, depth } = rest;
  const step = (call, index) => {
    const raise = trace_raises.find((each) => each.index === index);
    return h("li", ruleText(call), raise && h("span.muted", ` raises ${raise.exception}`));
  };
  return [
    trace && h("ol.trace", trace.map(step)),
    Object.keys(counterexample).length > 0 && h("p", trace ? "Then " : "When ", values(counterexample)),
    stub_results &&
      h(
        "p",
        "Outside calls give ",
        h(
          "span.chips",
          stub_results.map((each) => h("code.value", each)),
        ),
      ),
    raised && h("p", h("code", raised.exception), " is raised", raisedAt(session, raised)),
    because && h("p", blame(session, because)),
    reason && h("p", reasonText(reason)),
    depth >= 0 && h("p", `No trace of up to ${depth} calls was found, which is no proof.`),
  ];
}

function raisedAt(session, { id, path, line }) {
  if (path) return [" at ", h("code", `${path}:${line}`)];
  return id && [` at line ${line} of `, itemLinks(session, [id])];
}

function blame(session, { rules, facts }) {
  if (!rules.length && !facts.length) return "It can never hold, whatever the rules say.";
  const given = facts.length > 0 && [rules.length ? " with the facts " : "the facts ", h("code", facts.join(", "))];
  return ["Ruled out by ", itemLinks(session, rules), given];
}

/**
 * Numbered lines of code. A mark is `{line, column, text}`, and `origins` gives each line's `[path, line]` in the files.
 * With `nearMarks`, only the lines round the marks are shown.
 */
export function codeListing({ text, marks = [], origins = [] }, nearMarks = false) {
  const isShown = (number) => !nearMarks || marks.some(({ line }) => Math.abs(line - number) <= AROUND);
  let file;
  function row(source, index) {
    if (!isShown(index + 1)) return null;
    const [path, number] = origins[index] ?? [file, index + 1];
    const here = marks.filter(({ line }) => line === index + 1);
    const title = path !== file && h("div.file", (file = path));
    return [
      title,
      h(here.length ? "div.line.failing" : "div.line", h("span.muted", number), marked(source, here[0]?.column)),
      here.map((mark) => mark.text && h("div.remark", mark.text)),
    ];
  }
  return h("div.listing", { tabindex: "0" }, text.split(/\r?\n/).map(row));
}

function marked(source, column) {
  if (!column) return ruleText(source);
  const characters = [...source];
  const rest = characters.slice(column - 1).join("");
  const [word] = rest.match(/^(?:[\p{L}\p{N}_]+|.)/u) ?? [" "];
  return h("code.rule", characters.slice(0, column - 1).join(""), h("mark", word), rest.slice(word.length));
}
