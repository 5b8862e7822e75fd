// A network as a tree: modules, the tensors in them, and the bodies of layers. Each node has the cost of all inside it.
import { counted } from "../notation.js";
import { hasFailed } from "./network.js";

const LONGEST_LOOSE_RUN = 3; // more layers than these between two modules are folded
const FEW_TENSORS = 40; // up to here, everything is open at first
const OVERVIEW_LINES = 32;
export const FIGURES = ["parameters", "macs"];

/** A node is `{key, label, note, children, parent, depth}`, with a `row` for a tensor, or a `module`'s dotted name. */
export class Outline {
  /** By key. */
  nodes = new Map();
  #byRow = new Map();
  #isSmall;

  constructor(network) {
    this.root = { key: "", children: graphNodes(network.main, []), depth: -1 };
    this.#finish(this.root);
    this.#isSmall = [...network.main.rows.values()].filter((row) => !row.isConstant).length <= FEW_TENSORS;
  }

  nodeOf(row) {
    return this.#byRow.get(row);
  }

  /** The nodes that show while these keys are open. */
  lines(open, node = this.root) {
    return node.children.flatMap((child) => (open.has(child.key) ? [child, ...this.lines(open, child)] : child));
  }

  /** The keys to open at first: level by level, as long as that gives an overview. */
  overview() {
    const hasModules = (node) => node.children.some((child) => child.children.length && !child.isMinor);
    const opens = (node) => node.children.length && !node.isMinor && (hasModules(node) || (this.#isSmall && !node.row));
    const open = new Set();
    let count = this.root.children.length;
    for (let level = this.root.children.filter(opens); level.length;) {
      const inside = level.flatMap(({ children }) => children);
      count += inside.length;
      if (count > OVERVIEW_LINES && level.length > 1) break;
      for (const { key } of level) open.add(key);
      level = inside.filter(opens);
    }
    return open;
  }

  /** Links a node to its children, and sums up what they hold. */
  #finish(node) {
    const { row, children } = node;
    this.nodes.set(node.key, node);
    if (row) this.#byRow.set(row, node);
    for (const child of children) {
      Object.assign(child, { parent: node, depth: node.depth + 1 });
      this.#finish(child);
    }
    const total = (count) => children.reduce((sum, child) => sum + count(child), 0);
    // A layer's figures stand at its first output.
    const layer = row && row.layer.outputs[0] === row.name ? row.layer : null;
    for (const name of FIGURES) {
      // NaN is a formula without a number. A layer's own figure covers its bodies.
      const own = layer?.[`example_${name}`] ?? layer?.[name];
      node[name] = own === undefined ? total((child) => child[name]) : Number(own);
    }
    node.incomplete = new Set([...(layer?.incomplete ?? []), ...children.flatMap((child) => [...child.incomplete])]);
    node.outputCount = row ? Number(row.isOutput && !row.graph.isBody) : total((child) => child.outputCount);
    node.tensorCount = row ? 1 : total((child) => child.tensorCount);
    node.hasFailed = row ? hasFailed(row) : children.some((child) => child.hasFailed);
    // A module goes by the last data that it computes, and not by a list of sizes or a by-product that nothing reads.
    const rank = ({ tensor, index, readers, isOutput }) => (tensor.value ? -2 : readers.length || isOutput ? index : -1);
    const results = children.map(({ result }) => result).filter(Boolean);
    node.result = row ?? results.reduce((last, each) => (rank(each) >= rank(last) ? each : last), results[0]);
    if (node.isMinor && !node.isRun) node.result = null;
  }
}

const pathOf = (layer) => layer.module?.split(".") ?? [];

/** A graph's inputs, then its modules, then its constants. `outer` is the module of the layer whose body it is. */
function graphNodes(graph, outer) {
  const top = { path: outer, items: [], modules: new Map() };
  const [inputs, constants] = [[], []];
  for (const row of graph.rows.values()) {
    if (row.layer.kind === "input") inputs.push(row);
    else if (row.isConstant && !row.isOutput) constants.push(row);
    else moduleAt(top, pathOf(row.layer).slice(outer.length)).items.push(row);
  }
  const group = (label, rows) => ({
    key: `${label}\n${graph.key}`,
    label,
    note: counted(rows.length, "tensor"),
    isMinor: true,
    children: rows.map((row) => tensorNode(row)),
  });
  return [
    ...(inputs.length > LONGEST_LOOSE_RUN ? [group("Inputs", inputs)] : inputs.map((row) => tensorNode(row))),
    ...contents(top, graph),
    ...(constants.length ? [group("Constants", constants)] : []),
  ];
}

function moduleAt(module, path) {
  for (const name of path) {
    if (!module.modules.has(name)) {
      const inner = { path: [...module.path, name], items: [], modules: new Map() };
      module.modules.set(name, inner);
      module.items.push(inner);
    }
    module = module.modules.get(name);
  }
  return module;
}

function contents(module, graph) {
  const shortened = (name) => (module.path.length && name.split("/").at(-1)) || name;
  const nodes = module.items.map((item) =>
    item.layer ? tensorNode(item, shortened(item.name)) : moduleNode(item, graph),
  );
  if (nodes.every(({ row }) => row)) return nodes;
  const runs = [];
  for (const node of nodes) {
    const isLoose = !node.module && !node.children.length;
    if (isLoose && Array.isArray(runs.at(-1))) runs.at(-1).push(node);
    else runs.push(isLoose ? [node] : node);
  }
  return runs.flatMap((run) => (run.length > LONGEST_LOOSE_RUN ? runNode(run) : run));
}

function runNode(children) {
  const note = [...new Set(children.map(({ row }) => row.layer.type))].slice(0, 6).join(", ");
  const label = counted(children.length, "tensor");
  return { key: `run\n${children[0].key}`, label, note, isMinor: true, isRun: true, children };
}

/** A module with only one thing in it shares a line with that. */
function moduleNode({ path, items }, graph) {
  const name = path.join(".");
  const children = contents({ path, items }, graph);
  const node = children.length > 1 ? { key: `module\n${graph.key}${name}`, children } : children[0];
  const module = node.module ?? name;
  // A number alone says little, so it keeps the name of its list: layers.0.
  const start = Math.max(
    0,
    path.findLastIndex((part) => !/^\d+$/.test(part)),
  );
  return { ...node, module, label: module.split(".").slice(start).join(".") };
}

function tensorNode(row, label = row.name) {
  const { layer } = row;
  const graphs = layer.outputs[0] === row.name ? layer.graphs : [];
  const bodyNode = (graph) => ({
    key: `body\n${graph.key}`,
    label: graph.name,
    note: graph.runs ? "" : "not run",
    children: graphNodes(graph, pathOf(layer)),
  });
  const bodies = graphs.map(bodyNode);
  const children = bodies.length === 1 ? bodies[0].children : bodies;
  return { key: `tensor\n${row.key}`, label, note: layer.type, row, children };
}
