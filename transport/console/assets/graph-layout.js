// Places a graph in columns, one for each kind, with few crossings. It knows nothing of the page.

export const NODE_HEIGHT = 30;
const ROW = 42;
const GAPS = 232; // Shared between the columns.
const MARGIN = 18;
const TOP = 46;
const SWEEPS = 8;

const COLUMNS = [
  { title: "Expectations", types: ["expectation"], width: 176 },
  { title: "Names", types: ["name"], width: 140 },
  { title: "Rules", types: ["rule", "tracked", "bundle"], width: 176 },
  { title: "Concepts", types: ["concept"], width: 150 },
  { title: "Code", types: ["code_binding"], width: 216 },
];

/** `edges` are pairs of indexes into `nodes`. Gives each node a box, and each edge an SVG path. */
export function layOut(nodes, edges) {
  const boxes = nodes.map((node) => ({ node, neighbours: [] }));
  for (const [a, b] of edges) {
    boxes[a].neighbours.push(boxes[b]);
    boxes[b].neighbours.push(boxes[a]);
  }
  const columns = COLUMNS.map((column) => ({
    ...column,
    boxes: boxes.filter(({ node }) => column.types.includes(node.type)),
  })).filter((column) => column.boxes.length);
  const rows = Math.max(...columns.map((column) => column.boxes.length));

  const gap = GAPS / Math.max(1, columns.length - 1);
  let x = MARGIN;
  for (const column of columns) {
    column.x = x;
    column.boxes.forEach((box, row) =>
      Object.assign(box, { x, width: column.width, y: ((row + 0.5) * rows * ROW) / column.boxes.length }),
    );
    x += column.width + gap;
  }
  for (let sweep = 0; sweep < SWEEPS; sweep++) {
    for (const column of sweep % 2 ? columns.toReversed() : columns) settle(column.boxes, (rows - 1) * ROW);
  }
  for (const box of boxes) box.y += TOP;
  return {
    columns,
    boxes,
    paths: edges.map(([a, b]) => path(boxes[a], boxes[b])),
    width: x - gap + MARGIN,
    height: TOP + rows * ROW + 6,
  };
}

// Each box moves towards the mean height of its neighbours, as far as the boxes above and below allow.
function settle(boxes, lowest) {
  const wish = (box) => box.neighbours.reduce((sum, other) => sum + other.y, 0) / box.neighbours.length;
  const order = boxes.map((box) => ({ box, y: box.neighbours.length ? wish(box) : lowest })).sort((a, b) => a.y - b.y);
  const pushedDown = [];
  const pushedUp = [];
  order.forEach(({ y }, row) => (pushedDown[row] = Math.max(y, (pushedDown[row - 1] ?? -Infinity) + ROW)));
  for (let row = order.length - 1; row >= 0; row--)
    pushedUp[row] = Math.min(order[row].y, (pushedUp[row + 1] ?? Infinity) - ROW);
  order.forEach(({ box }, row) => {
    box.y = Math.min(
      Math.max((pushedDown[row] + pushedUp[row]) / 2, row * ROW),
      lowest - (order.length - 1 - row) * ROW,
    );
  });
}

function path(one, other) {
  const [left, right] = one.x < other.x ? [one, other] : [other, one];
  const [x1, y1, x2, y2] = [left.x + left.width, left.y + NODE_HEIGHT / 2, right.x, right.y + NODE_HEIGHT / 2];
  const bend = (x2 - x1) / 2;
  return `M${x1} ${y1}C${x1 + bend} ${y1} ${x2 - bend} ${y2} ${x2} ${y2}`;
}
