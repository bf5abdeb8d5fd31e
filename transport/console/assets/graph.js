// Draws how expectations, rules, concepts and code are linked. A large session is drawn round one item.

import { get, sessionPath } from "./api.js";
import { h, kept, svg } from "./dom.js";
import { kindName, number } from "./format.js";
import { LINE_HEIGHT, layOut } from "./graph-layout.js";
import { follow } from "./live.js";
import { idInput } from "./id-input.js";
import { param, sessionLink } from "./route.js";
import { empty, markOf } from "./widgets.js";

export function graph(session, signal) {
  const into = h("div");
  const search = idInput(session, "", {
    type: "search",
    placeholder: "Centre on an item or a name  ( / )",
    "aria-label": "Centre on an item or a name",
  });

  function centre(event) {
    event.preventDefault();
    location.assign(sessionLink(session, "graph", { focus: search.input.value.trim() }));
  }

  const load = () => get(sessionPath(session, "graph"), { focus: param("focus"), name: param("name") }, signal);
  follow({ signal, session, into, load, show: (data) => show(session, data) });
  return h("section.card", h("header", h("form.grow", { onsubmit: centre }, search.elements)), into);
}

function show(session, { nodes, edges, total, focus }) {
  if (!nodes.length) {
    return empty(
      "Nothing to draw yet",
      h(
        "p",
        "Rules appear here with the names they share. Agents link them to concepts and code with ",
        h("code", "logic_context_patch"),
        ".",
      ),
    );
  }
  const centre = nodes[focus];
  const items = nodes.filter((node) => node.type !== "name").length;
  return [
    h("div.canvas", drawing(session, nodes, edges, centre)),
    h(
      "footer",
      h(
        "span.muted",
        centre
          ? ["The nearest to ", h("code", centre.id), `: ${items} of ${number(total)} items.`]
          : "Choose anything to see only what is near it.",
      ),
      centre &&
        centre.type !== "name" &&
        h("a.button.small", { href: sessionLink(session, "rules", { item: centre.id }) }, "Details"),
      (param("focus") || param("name")) &&
        h("a.button.small", { href: sessionLink(session, "graph") }, "Back to the start"),
    ),
  ];
}

function drawing(session, nodes, edges, centre) {
  const { columns, boxes, paths, width, height } = layOut(nodes, edges);
  const lines = paths.map((d, index) =>
    svg(edges[index].some((end) => nodes[end].type === "name") ? "path.mention" : "path", { d }),
  );
  const shapes = boxes.map((box) => shape(session, box, box.node === centre));
  const titles = columns.map(({ title, x }) => svg("text.column", { x: x + 2, y: 27 }, title));
  // In the order of the drawing, so that Tab runs down each column.
  const reading = boxes.map((_, index) => index).sort((a, b) => boxes[a].x - boxes[b].x || boxes[a].y - boxes[b].y);
  const picture = svg(
    "svg.graph",
    { viewBox: `0 0 ${width} ${height}`, width, height, role: "group", "aria-label": "Graph" },
    titles,
    lines,
    reading.map((index) => shapes[index]),
  );
  picture.style.minWidth = `${Math.min(width, 720)}px`; // Any smaller, and it scrolls so as to stay legible.

  function highlight(index) {
    const near = new Set(edges.filter((edge) => edge.includes(index)).flat()).add(index);
    picture.classList.toggle("picking", index !== null);
    shapes.forEach((element, each) => element.classList.toggle("near", near.has(each)));
    lines.forEach((element, each) => element.classList.toggle("near", edges[each].includes(index)));
  }
  shapes.forEach((element, index) => {
    element.addEventListener("pointerenter", () => highlight(index));
    element.addEventListener("focus", () => element.matches(":focus-visible") && highlight(index));
    for (const type of ["pointerleave", "blur"]) element.addEventListener(type, () => highlight(null));
  });
  return kept(picture);
}

function shape(session, { node, lines, x, y, width, height }, isCentre) {
  const [tone, words] = markOf(node.mark);
  const sign = { bad: "✕", warn: "!", good: "✓", plain: "–" }[tone];
  const description = [`${kindName(node.type)} ${node.id}`, words].filter(Boolean).join(", ");
  const href = sessionLink(session, "graph", node.type === "name" ? { name: node.id } : { focus: node.id });
  return svg(
    `a.node.${node.type}.${tone}.${isCentre ? "centre" : ""}`,
    { href, "aria-label": description },
    svg("title", [description, node.text].filter(Boolean).join("\n")),
    svg("rect", { x, y: y - height / 2, width, height, rx: node.type === "name" ? 15 : 7 }),
    lines.map((line, row) =>
      svg("text", { x: x + 11, y: y + 4.5 + (row - (lines.length - 1) / 2) * LINE_HEIGHT }, line),
    ),
    sign && svg("text.sign", { x: x + width - 19, y: y + 4.5 }, sign),
  );
}
