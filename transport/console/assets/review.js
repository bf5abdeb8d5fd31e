// Memories that dispute one on record, for a person to settle.
// A card never moves, and never changes its records by itself, so a click decides what was seen under the pointer.

import { get, post } from "./api.js";
import { fill, h, kept } from "./dom.js";
import { ago } from "./format.js";
import { follow, refresh } from "./live.js";
import { link } from "./route.js";
import { card, empty, heading, problem } from "./widgets.js";

export function review(signal) {
  const into = h("div.stack");
  const cards = new Map();

  function show({ disputes, total }) {
    const open = new Map(disputes.map((dispute) => [dispute.queued.id, dispute]));
    for (const [id, dispute] of open) if (!cards.has(id)) cards.set(id, disputeCard(dispute));
    for (const [id, { update }] of cards) update(open.get(id));
    if (!cards.size)
      return h(
        "section.card",
        empty(
          "Nothing to review",
          h("p", "When an agent remembers something that contradicts a memory on record, it waits here for you."),
          h("p", "Imported transcripts are reviewed with ", h("code", "logic-actors review --candidates"), "."),
        ),
      );
    return [
      [...cards.values()].map(({ element }) => element),
      total > disputes.length && h("p.muted", `${total - disputes.length} more wait behind these.`),
    ];
  }

  follow({ signal, into, show, load: () => get("review", {}, signal) });
  return [heading("Review", "Until you choose, agents see the memory on record, marked as disputed."), into];
}

function disputeCard({ queued, live }) {
  const sides = h("div.versus");
  const outcome = h("div.actions.outcome", { role: "status", tabindex: "-1" });
  const choice = (label, decision) =>
    h(decision === "accept" ? "button.primary" : "button", { onclick: () => decide(decision) }, label);
  const choices = h(
    "fieldset.actions",
    choice("Accept the new one", "accept"),
    choice("Keep both", "keep"),
    choice("Reject it", "reject"),
  );
  let isDecided = false;

  function open() {
    fill(sides, side("On record", live), side("New", queued));
    fill(outcome);
    choices.disabled = isDecided = false;
  }

  async function decide(decision) {
    choices.disabled = isDecided = true;
    outcome.focus({ preventScroll: true });
    try {
      await post(`review/${queued.id}`, { decision, against: live.id });
      fill(outcome, ...settled(decision, queued, live, outcome));
    } catch (error) {
      open();
      const { disputes } = await get("review").catch(() => ({}));
      if (disputes) update(disputes.find((each) => each.queued.id === queued.id));
      if (!choices.disabled) fill(outcome, problem(error.message));
    }
    refresh();
  }

  function update(now) {
    if (isDecided || now?.live.id === live.id) return;
    choices.disabled = true;
    if (!now) return fill(outcome, h("span.muted", "This was settled elsewhere."));
    function look() {
      live = now.live;
      open();
    }
    const notice = h("span.notice", `#${live.id} is no longer the memory on record, so nothing was decided.`);
    fill(outcome, notice, h("button.small", { onclick: look }, `Show #${now.live.id}`));
  }

  open();
  const title = h(
    "h2",
    live.project ? h("a", { href: link(["projects", live.project]) }, live.project) : "All projects",
  );
  return { update, element: kept(card(title, h("div.body", sides, choices, outcome))) };
}

function settled(decision, queued, live, outcome) {
  const undo = (label, work) =>
    h("button.small", { onclick: ({ target }) => ((target.disabled = true), work().then(done, failed)) }, label);
  const done = (text) => (fill(outcome, text), refresh());
  const failed = (error) => fill(outcome, problem(error.message));
  const requeue = async () => {
    const { status, memory } = await post("memories", queued);
    return status === "queued"
      ? `It waits below again, as #${memory.id}.`
      : `It disputes nothing now, and stands as #${memory.id}.`;
  };
  const reinstate = async () => {
    const { memory } = await post(`memories/${queued.id}/correct`, { text: live.text });
    return `The earlier text stands again, as #${memory.id}.`;
  };
  if (decision === "keep") return [`#${live.id} and #${queued.id} both stand.`];
  return decision === "accept"
    ? [`#${queued.id} replaces #${live.id}.`, undo("Undo", reinstate)]
    : [`#${queued.id} is discarded, and #${live.id} stays.`, undo("Undo", requeue)];
}

const side = (title, { id, text, agent, time }) =>
  h("div", h("p.muted", h("strong", title), ` · #${id} · `, h("bdi", agent), " · ", ago(time)), h("blockquote", text));
