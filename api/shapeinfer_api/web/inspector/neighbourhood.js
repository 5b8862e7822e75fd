// A tensor's layer, between the layers that feed it and those that read the tensor, with a shape on each edge.
import { fill, h, svg } from "../dom.js";
import { endOf, shapeText } from "../notation.js";
import { wrap } from "./columns.js";

const NODE_HEIGHT = 38;
const LINE = 14;
const BEND = 26; // the height in which edges fan in or out
const CHARACTER = 6.7; // the width of one, in the labels' font
const BOLD_CHARACTER = 7.3;
const [SLIM, NARROW, MIDDLE] = [58, 96, 176]; // widths of columns
const MOST_COLUMNS = 16;

export function drawNeighbourhood(container, row, select) {
  const { graph } = row;
  const sources = row.layer.inputs.map((name) => graph.rows.get(name)).filter(Boolean);
  const inSight = container.clientWidth;
  if (!inSight) return; // the view is hidden
  const above = columnsFor(sources, inSight, (source) => source.isConstant);
  const below = columnsFor(row.readers, inSight, () => false);
  const width = Math.max(inSight, ...[above, below].map((columns) => total(columns.map(({ room }) => room))));
  const centre = width / 2;
  const [edges, labels, nodes] = [[], [], []];

  const addNode = (layer, target, x, y, room) => {
    const node = nodeView(layer, x, y, room - 8, () => target && select(target));
    node.classList.toggle("failed", graph.failed.has(layer.name));
    node.classList.toggle("constant", Boolean(target?.isConstant));
    node.classList.toggle("current", layer === row.layer);
    nodes.push(node);
  };
  /** Gives the height that the label needs. */
  const addLabel = ({ name, tensor }, x, y, room) => {
    const lines = wrap(shapeText(tensor), Math.max(1, Math.floor(room / CHARACTER)));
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
    const addSourceLabel = ({ item, offset, room }) =>
      addLabel(item, centre + offset, y + NODE_HEIGHT, (sources.length === 1 ? inSight : room) - 8);
    const bendY = y + NODE_HEIGHT + Math.max(...above.map(addSourceLabel));
    above.forEach(({ item, offset, room }, index) => {
      const port = ((index + 0.5) / above.length - 0.5) * MIDDLE * 0.7;
      addNode(item.layer, item, centre + offset, y, room);
      addEdge("g.edge", [centre + offset, y + NODE_HEIGHT], bendY, centre + port);
    });
    y = bendY + BEND;
  }
  addNode(row.layer, row, centre, y, MIDDLE);
  y += NODE_HEIGHT;
  const bendY = y + addLabel(row, centre, y, inSight - 8);
  labels.at(-1).classList.add("current");
  for (const { item: reader, offset, room } of below) {
    addEdge("g.edge.current", [centre, y], bendY, centre + offset);
    addNode(reader, graph.rows.get(reader.outputs[0]), centre + offset, bendY + BEND, room);
  }
  if (!row.readers.length) addEdge("g.edge.current", [centre, y], bendY - BEND / 2, centre);
  const height = bendY + (row.readers.length ? BEND + NODE_HEIGHT : BEND / 2) + 2;

  const hadFocus = container.contains(document.activeElement);
  const leftOut = sources.length - above.length + row.readers.length - below.length;
  fill(
    container,
    svg("svg", { width, height, role: "group", "aria-label": `The layers around ${row.name}` }, edges, labels, nodes),
    leftOut > 0 && h("p.muted", `${leftOut} more neighbours aren’t drawn.`),
  );
  container.scrollLeft = (width - inSight) / 2;
  if (hadFocus) container.querySelector(".node.current").focus();
}

const total = (numbers) => numbers.reduce((sum, number) => sum + number, 0);

/** For each item its `room`, and its `offset` from the centre. Where room is short, minor items give way first. */
function columnsFor(items, available, isMinor) {
  const shown = items.slice(0, MOST_COLUMNS);
  const isCrowded = shown.length * NARROW > available;
  const least = shown.map((item) => (isCrowded && isMinor(item) ? SLIM : NARROW));
  const spare = Math.max(0, available - total(least)) / shown.length;
  const rooms = least.map((room) => Math.min(Math.floor(room + spare), MIDDLE));
  return shown.map((item, index) => {
    const room = rooms[index];
    return { item, room, offset: total(rooms.slice(0, index)) + room / 2 - total(rooms) / 2 };
  });
}

function nodeView({ name, type }, x, y, width, choose) {
  const room = Math.floor((width - 4) / CHARACTER);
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
    svg("text.type", { x, y: y + 16 }, cut(type, Math.floor((width - 4) / BOLD_CHARACTER))),
    svg("text.name", { x, y: y + 30 }, endOf(name, room)),
  );
}

const cut = (text, room) => (text.length > room ? `${text.slice(0, room - 1)}…` : text);
