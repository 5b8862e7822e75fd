// A tensor's layer, between the layers that feed it and those that read the tensor, with a shape on each edge.
import { fill, h, svg } from "../dom.js";
import { shapeText } from "../notation.js";

const NODE_HEIGHT = 38;
const LINE = 14;
const BEND = 26; // the height in which edges fan in or out
const CHARACTER = 6.7; // the width of one, in the labels' font
const [NARROWEST, WIDEST] = [124, 210];
const MOST_COLUMNS = 16;
const MOST_LINES = 4;

export function drawNeighbourhood(container, network, row, select) {
  if (!row) return fill(container, h("p.empty", "This model has no tensors."));
  const sources = row.layer.inputs.map((name) => network.rows.get(name)).filter(Boolean);
  const columns = Math.min(Math.max(sources.length, row.readers.length, 1), MOST_COLUMNS);
  const column = Math.max(NARROWEST, Math.min(WIDEST, Math.floor(container.clientWidth / columns)));
  const width = Math.max(column * columns, container.clientWidth);
  const centre = width / 2;
  const [edges, labels, nodes] = [[], [], []];

  const spread = (items) =>
    items.slice(0, columns).map((item, index, shown) => [item, centre + (index - (shown.length - 1) / 2) * column]);
  const addNode = (layer, target, x, y) => {
    const node = nodeView(layer, x, y, column - 12, () => target && select(target));
    node.classList.toggle("failed", network.failed.has(layer.name));
    node.classList.toggle("constant", Boolean(target?.isConstant));
    node.classList.toggle("current", layer === row.layer);
    nodes.push(node);
  };
  /** Gives the height that the label needs. */
  const addLabel = ({ name, tensor }, x, y, room) => {
    const lines = wrap(shapeText(tensor), Math.floor(room / CHARACTER));
    const spans = lines.map((line, index) => svg("tspan", { x, y: y + 21 + index * LINE }, line));
    const backing = svg("rect", { x: x - 4, y: y + 9, width: 8, height: lines.length * LINE + 3 });
    labels.push(svg("g.edge-label", svg("title", `${name} ${shapeText(tensor)}`), backing, svg("text", spans)));
    return 16 + lines.length * LINE;
  };
  const addEdge = (kind, [fromX, fromY], bendY, toX) => {
    const [middle, toY] = [bendY + BEND / 2, bendY + BEND];
    const line = `M${fromX} ${fromY}V${bendY}C${fromX} ${middle} ${toX} ${middle - 4} ${toX} ${toY - 5}`;
    edges.push(svg(kind, svg("path", { d: line }), svg("path.arrow", { d: `M${toX - 3.5} ${toY - 6}h7l-3.5 6z` })));
  };

  let y = 2;
  if (sources.length) {
    const placed = spread(sources);
    const room = (sources.length === 1 ? width : column) - 8;
    const bendY = y + NODE_HEIGHT + Math.max(...placed.map(([source, x]) => addLabel(source, x, y + NODE_HEIGHT, room)));
    for (const [source, x] of placed) {
      addNode(source.layer, source, x, y);
      addEdge("g.edge", [x, y + NODE_HEIGHT], bendY, centre + ((x - centre) / placed.length) * 0.6);
    }
    y = bendY + BEND;
  }
  addNode(row.layer, row, centre, y);
  y += NODE_HEIGHT;
  const bendY = y + addLabel(row, centre, y, container.clientWidth - 8);
  labels.at(-1).classList.add("current");
  for (const [reader, x] of spread(row.readers)) {
    addEdge("g.edge.current", [centre, y], bendY, x);
    addNode(reader, network.rows.get(reader.outputs[0]), x, bendY + BEND);
  }
  if (!row.readers.length) addEdge("g.edge.current", [centre, y], bendY - BEND / 2, centre);
  const height = bendY + (row.readers.length ? BEND + NODE_HEIGHT : BEND / 2) + 2;

  const hadFocus = container.contains(document.activeElement);
  const leftOut = Math.max(0, sources.length - columns) + Math.max(0, row.readers.length - columns);
  fill(
    container,
    svg("svg", { width, height, role: "group", "aria-label": `The layers around ${row.name}` }, edges, labels, nodes),
    leftOut > 0 && h("p.muted", `${leftOut} more neighbours aren’t drawn.`),
  );
  container.scrollLeft = (width - container.clientWidth) / 2;
  if (hadFocus) container.querySelector(".node.current").focus();
}

function nodeView({ name, type }, x, y, width, choose) {
  const room = Math.floor((width - 10) / CHARACTER);
  const onkeydown = (event) => {
    if (!["Enter", " "].includes(event.key)) return;
    event.preventDefault();
    choose();
  };
  return svg(
    "g.node",
    { role: "button", tabindex: 0, "aria-label": `${type} ${name}`, onclick: choose, onkeydown },
    svg("title", `${type} ${name}`),
    svg("rect", { x: x - width / 2, y, width, height: NODE_HEIGHT, rx: 6 }),
    svg("text.type", { x, y: y + 16 }, cut(type, room)),
    // Names in one model tend to differ at their ends.
    svg("text.name", { x, y: y + 30 }, name.length > room ? `…${name.slice(1 - room)}` : name),
  );
}

const cut = (text, room) => (text.length > room ? `${text.slice(0, room - 1)}…` : text);

/** Breaks a shape between its dims. */
function wrap(text, room) {
  const lines = [];
  for (const part of text.split(/(?<=,) /)) {
    const fits = lines.length && (lines.at(-1).length + part.length < room || lines.length === MOST_LINES);
    lines.push(fits ? `${lines.pop()} ${part}` : part);
  }
  return lines.map((line) => cut(line, room));
}
