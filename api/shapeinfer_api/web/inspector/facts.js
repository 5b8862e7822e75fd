// What there is to say of the selected layer or module: its tensor, attributes, known values and cost.
import { firstOf, h } from "../dom.js";
import { shapeView } from "../findings.js";
import { byteCount, byteText, endOf } from "../notation.js";
import { exactView, foldedCode } from "./figures.js";

const FIGURES = [
  ["parameters", "parameters"],
  ["macs", "MACs"],
];
const NAME_LENGTH = 22;

const code = (text) => foldedCode(h("code", text));
const fact = (name, value, title) => h("div.fact", h("span.muted", { title }, name), h("div", value));

function valueText({ value, shape, dtype }) {
  const text = (element) => {
    if (dtype === "bool" && typeof element === "number") return String(Boolean(element));
    const isWidened = typeof element === "number" && !Number.isInteger(element) && dtype !== "float64";
    return isWidened ? Number(element.toPrecision(7)) : element;
  };
  return shape.length ? `[${value.map(text).join(", ")}]` : String(text(value[0]));
}

export function layerFacts({ layer, tensor, graph }) {
  const bytes = byteCount(tensor);
  const known = [...new Set(layer.inputs)].map((name) => graph.rows.get(name)).filter((row) => row?.tensor.value);
  const attributes = Object.entries(layer.attributes ?? {});
  const figures = FIGURES.filter(([name]) => name in layer && !layer.incomplete?.includes(name));
  const group = (title, id, items, view) =>
    items.length > 0 && [h("h3", title), h("div.facts", { id }, firstOf(items, 8, view))];
  return [
    h(
      "div.facts",
      tensor.dtype && fact("dtype", [tensor.dtype, bytes !== null && ` · ${byteText(bytes)}`]),
      tensor.value && fact("value", code(valueText(tensor))),
      figures.map(([name, label]) => fact(label, exactView(layer[name]))),
      layer.source_line && fact("source", h("code", layer.source_line)),
    ),
    group("Attributes", "attributes", attributes, ([name, text]) => fact(name, code(text))),
    group("Values of its inputs", "values", known, ({ name, tensor }) =>
      fact(endOf(name, NAME_LENGTH), code(valueText(tensor)), name),
    ),
    graph.runs > 1 && h("p.muted", "This body runs with several sets of shapes. These are the first."),
    graph.runs === 0 && h("p.muted", "This body didn’t run at these inputs, so its shapes aren’t known."),
  ];
}

/** `cost` is the module's entry in the model's cost, where that is known. */
export function groupFacts({ result, tensorCount }, cost) {
  return h(
    "div.facts",
    fact("tensors", tensorCount.toLocaleString("en")),
    result && fact("last shape", shapeView(result.tensor)),
    cost && FIGURES.map(([name, label]) => fact(label, exactView(cost[name]))),
  );
}
