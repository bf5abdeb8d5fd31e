// Puts a hypothesis to the rules. The address holds the question, and the answer says what it is an answer to.

import { answer } from "./answer.js";
import { post, sessionPath } from "./api.js";
import { fill, h, redraw } from "./dom.js";
import { question } from "./hypothesis.js";
import { refresh } from "./live.js";
import { current, sessionLink } from "./route.js";
import { whatIfForm } from "./what-if-form.js";
import { card, empty, problem } from "./widgets.js";

/** `health` emits `health` after each look at the session: when that began, the revision, and what is doubted of its files. */
export function whatIf(session, signal, health) {
  const [outdated, result] = [h("div.outdated"), h("div.body")];
  const panel = h("div.answer", { role: "status" }, outdated, result);
  const form = whatIfForm(session, { onsubmit: submit, onchange: markIfOutdated });
  let asked = null; // The question whose answer is shown or awaited.

  function submit(params) {
    const address = `${sessionLink(session, "what-if")}?${new URLSearchParams([...params, ["check", "1"]])}`;
    if (location.hash !== address) history.pushState(null, "", address);
    check(params);
  }

  function followAddress() {
    const { params } = current();
    form.show(params);
    if (params.has("check")) return check(form.read());
    asked = null;
    panel.ariaBusy = "false";
    fill(result, invitation());
    markIfOutdated();
  }

  async function check(params) {
    const mine = (asked = { form: String(params) });
    panel.ariaBusy = "true";
    fill(result);
    markIfOutdated();
    const content = await ask(params, mine).catch((error) => problem(error.message));
    if (mine !== asked) return;
    panel.ariaBusy = "false";
    fill(result, content);
    markIfOutdated();
    refresh();
  }

  async function ask(params, mine) {
    const { body, texts } = question(params);
    const { response, revision, edits = [] } = await post(sessionPath(session, "what-if"), body);
    Object.assign(mine, { revision, answeredAt: performance.now() });
    return [subject(edits, params, revision), answer(session, response, texts)];
  }

  // Only a look that began after the answer can tell that the session has moved on. That is then for good.
  function compare({ detail: { askedAt, revision, doubts } }) {
    if (!(askedAt > asked?.answeredAt)) return;
    asked.doubts ??= doubts;
    if (revision === undefined) asked.moved ??= "The session could not be read since.";
    else if (revision !== asked.revision) asked.moved = `The session is now at revision ${revision}.`;
    else if (doubts !== asked.doubts) asked.moved = "The project's files have changed since.";
    markIfOutdated();
  }

  function markIfOutdated() {
    const cause = asked && (asked.moved ?? (String(form.read()) !== asked.form && "The form has changed since."));
    panel.classList.toggle("is-outdated", Boolean(cause));
    redraw(outdated, cause && h("p.notice", h("strong", "Out of date. "), cause, " Check again."));
  }

  health.addEventListener("health", compare, { signal });
  window.addEventListener("hashchange", followAddress, { signal });
  followAddress();
  return h("div.split.even", card("Suppose", form.element), card("Then", panel));
}

function subject(edits, params, revision) {
  const given = { facts: "Given ", assume: "Assuming ", claim: "The claim is ", of: "For any calls on " };
  return h(
    "ul.subject",
    revision !== undefined && h("li", `At revision ${revision}`),
    edits.map(({ id, change }) => h("li", `${change[0].toUpperCase()}${change.slice(1)} `, h("code", id))),
    !edits.length && h("li", "No edit"),
    Object.entries(given).map(
      ([name, words]) => params.has(name) && h("li", words, h("code", params.get(name).replaceAll("\n", ", "))),
    ),
  );
}

const invitation = () =>
  empty(
    "Try an edit before anyone makes it",
    h(
      "p",
      "Change a rule or some code to see which expectations would break. Or give a claim, to learn whether it always, sometimes or never holds.",
    ),
  );
