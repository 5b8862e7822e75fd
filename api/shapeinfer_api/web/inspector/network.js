// An answer's details, indexed for browsing. Names come from a file, so they are keys of maps and never of objects.

const UNKNOWN = { shape: null, dtype: null };

/** The model's graph, or a body in it. */
class Graph {
  /** By tensor name: `{name, key, index, tensor, layer, graph, readers, isConstant, isOutput}`. */
  rows = new Map();
  layers = new Map();

  /** `prefix` makes a layer's name the one in messages, and `key` makes a tensor's name unique among all graphs. */
  constructor({ name, layers = [], tensors = {}, outputs = [], runs = 1, failed = [] }, prefix, key, network) {
    Object.assign(this, { name, prefix, key, runs, isBody: key !== "", failed: new Set(failed) });
    const known = new Map(Object.entries(tensors));
    const marked = new Set(outputs);
    for (const layer of layers) {
      this.layers.set(layer.name, layer);
      const read = layer.inputs.map((input) => this.rows.get(input)).filter(Boolean);
      for (const row of new Set(read)) row.readers.push(layer);
      const isConstant = layer.kind === "constant" || (read.length > 0 && read.every((row) => row.isConstant));
      for (const output of layer.outputs) {
        const row = { name: output, key: key + output, index: network.rows.length, layer, graph: this, readers: [] };
        Object.assign(row, { tensor: known.get(output) ?? UNKNOWN, isConstant, isOutput: marked.has(output) });
        this.rows.set(output, row);
        network.rows.push(row);
      }
      layer.graphs = (layer.bodies ?? []).map(
        (body) => new Graph(body, `${prefix}${layer.name}/`, `${key}${layer.name}\n${body.name}\n`, network),
      );
    }
    network.graphs.unshift(this);
  }

  /** The row that stands for a layer (its first output, or else input), or else the tensor of that name. */
  tensorOf(name) {
    const layer = this.layers.get(name);
    return this.rows.get(layer ? (layer.outputs[0] ?? layer.inputs[0]) : name);
  }
}

export class Network {
  /** The rows of all graphs, in the order of inference. */
  rows = [];
  /** The model's own comes first. */
  graphs = [];

  constructor({ details, problems }) {
    const failed = problems.filter(({ severity }) => severity === "error").map(({ layer }) => layer);
    this.main = new Graph({ ...details, failed }, "", "", this);
  }

  /** The row of an output, which may go by its layer's name. */
  named(name) {
    return this.main.rows.get(name) ?? this.main.tensorOf(name);
  }

  /** The row for a layer that a message names, which may be inside a body. */
  tensorOf(name) {
    const candidates = this.graphs.filter(({ prefix }) => name.startsWith(prefix));
    return candidates.map((graph) => graph.tensorOf(name.slice(graph.prefix.length))).find(Boolean);
  }
}

export const hasFailed = ({ graph, layer }) => graph.failed.has(layer.name);
