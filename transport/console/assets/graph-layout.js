// Places a graph in columns, one for each kind, with few crossings. It knows nothing of the page.

export const LINE_HEIGHT = 15;
const CHARACTER_WIDTH = 7.3;
const PADDING = 15;
const MOST_LINES = 3;
const SPACE = 12;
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

/** `edges` are pairs of indexes into `nodes`. Gives each node a box with its lines of text, and each edge an SVG path. */
export function layOut(nodes, edges) {
  const used = COLUMNS.filter(({ types }) => nodes.some(({ type }) => types.includes(type)));
  const gap = GAPS / Math.max(1, used.length - 1);
  let right = MARGIN;
  const columns = used.map((column) => ({
    ...column,
    boxes: [],
    x: (right += column.width + gap) - column.width - gap,
  }));

  function addBox(index, more) {
    const { x, width, boxes } = columns[index];
    boxes.push({ column: index, x, width, y: 0, neighbours: [], lanes: [], ...more });
    return boxes.at(-1);
  }
  const boxes = nodes.map((node) => {
    const index = columns.findIndex(({ types }) => types.includes(node.type));
    const lines = wrapped(node.label, columns[index].width - (node.mark ? 36 : 22));
    return addBox(index, { node, lines, height: PADDING + lines.length * LINE_HEIGHT });
  });
  // A line crosses a column in a lane that no box may take. The lines from one box share their lanes.
  const routes = edges.map((ends) => {
    const [from, to] = ends.map((end) => boxes[end]).sort((a, b) => a.column - b.column);
    const route = [from];
    for (let index = from.column + 1; index < to.column; index++)
      route.push((from.lanes[index] ??= addBox(index, { height: 0 })));
    route.push(to);
    route.slice(1).forEach((box, step) => (box.neighbours.push(route[step]), route[step].neighbours.push(box)));
    return route;
  });

  const height = Math.max(...columns.map((column) => extent(column.boxes)));
  for (const { boxes } of columns) boxes.forEach((box, row) => (box.y = ((row + 0.5) * height) / boxes.length));
  for (let sweep = 0; sweep < SWEEPS; sweep++) {
    for (const column of sweep % 2 ? columns.toReversed() : columns) settle(column.boxes, height);
  }
  for (const box of columns.flatMap((column) => column.boxes)) box.y += TOP - SPACE / 2;
  return { columns, boxes, paths: routes.map(path), width: right - gap + MARGIN, height: TOP + height + 6 };
}

const extent = (boxes) => boxes.reduce((sum, box) => sum + box.height + SPACE, 0);

// Each box's middle moves towards the mean of its neighbours', as far as the boxes above and below allow.
function settle(boxes, height) {
  const wish = (box) => box.neighbours.reduce((sum, other) => sum + other.y, 0) / box.neighbours.length;
  const order = boxes.map((box) => ({ box, y: box.neighbours.length ? wish(box) : height })).sort((a, b) => a.y - b.y);
  // Measured from where it would be with all packed at the top, no box may be higher than the one before.
  let above = 0;
  const packed = order.map(({ box }) => (above += box.height + SPACE) - (box.height + SPACE) / 2);
  const drops = order.map(({ y }, row) => y - packed[row]);
  order.forEach(({ box }, row) => {
    const drop = (Math.max(...drops.slice(0, row + 1)) + Math.min(...drops.slice(row))) / 2;
    box.y = packed[row] + Math.min(Math.max(drop, 0), height - above);
  });
}

function path([first, ...rest]) {
  let [x, y] = [first.x + first.width, first.y];
  const steps = [`M${x} ${y}`];
  for (const box of rest) {
    const middle = (x + box.x) / 2;
    steps.push(`C${middle} ${y} ${middle} ${box.y} ${box.x} ${box.y}`, box.node ? "" : `h${box.width}`);
    [x, y] = [box.x + box.width, box.y];
  }
  return steps.join("");
}

// Breaks a label after its dots and other joints. One that is still too long loses its middle.
function wrapped(label, width) {
  const widthOf = (text) =>
    [...text].reduce((sum, character) => sum + (character > "\u2e7f" ? 1.8 : 1), 0) * CHARACTER_WIDTH;
  const words = label.split(/(?<=[._/ -])/).flatMap((word) => (widthOf(word) > width ? [...word] : word));
  const lines = [""];
  for (const word of words) {
    if (widthOf(lines.at(-1) + word) > width) lines.push("");
    lines[lines.length - 1] += word;
  }
  if (lines.length <= MOST_LINES) return lines;
  return [`${[...lines[0]].slice(0, -1).join("")}…`, ...lines.slice(1 - MOST_LINES)];
}
