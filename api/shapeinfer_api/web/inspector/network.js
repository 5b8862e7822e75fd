// An answer, indexed for browsing. Names come from a file, so they are keys of maps and never of objects.

const UNKNOWN = { shape: null, dtype: null };

export class Network {
  /** By tensor name: `{name, tensor, layer, readers, isConstant}`. */
  rows = new Map();
  #layers = new Map();

  constructor({ layers, tensors, inputs, outputs, problems }) {
    const known = new Map([inputs, outputs, tensors].flatMap(Object.entries));
    for (const layer of layers) {
      this.#layers.set(layer.name, layer);
      const read = layer.inputs.map((name) => this.rows.get(name)).filter(Boolean);
      for (const row of new Set(read)) row.readers.push(layer);
      const isConstant = layer.kind === "constant" || (read.length > 0 && read.every((row) => row.isConstant));
      for (const name of layer.outputs) {
        this.rows.set(name, { name, tensor: known.get(name) ?? UNKNOWN, layer, readers: [], isConstant });
      }
    }
    /** In the order of inference, but with the constants last: they are seldom what one looks for. */
    this.ordered = [...this.rows.values()].sort((a, b) => a.isConstant - b.isConstant);
    this.failed = new Set(problems.filter(({ severity }) => severity === "error").map(({ layer }) => layer));
  }

  /** The row of a tensor, which may go by its layer's name. */
  named(name) {
    return this.rows.get(name) ?? this.tensorOf(name);
  }

  /** The row that stands for a layer (its first output, or else input), or else the tensor of that name. */
  tensorOf(name) {
    const layer = this.#layers.get(name);
    return this.rows.get(layer ? (layer.outputs[0] ?? layer.inputs[0]) : name);
  }
}
