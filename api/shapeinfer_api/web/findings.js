// The parts of an answer that layers and models share: shapes, problems, conditions and symbols.
import { firstOf, h, section } from "./dom.js";
import { isKnown, shapeText } from "./notation.js";

const CAUSES = {
  data: "depends on the data",
  unknown_type: "comes from a layer of an unknown type",
  unknown_rank: "comes from a tensor of unknown rank",
  missing_value: "needs an input’s value",
  rounding: "depends on float rounding",
  too_complex: "has too long a formula",
};

export const dimView = (dim) => h(isKnown(dim) ? "span.dim" : "span.dim.formula", String(dim ?? "?"));

export function shapeView(tensor) {
  if (!tensor.shape) return h("span.shape.muted", shapeText(tensor));
  return h(
    "span.shape",
    "[",
    tensor.shape.map((dim, axis) => [axis > 0 && ", ", dimView(dim)]),
    "]",
  );
}

/** A layer's name, as a button where there is somewhere to go. */
export const layerLink = (name, select, label = name) =>
  name != null && select ? h("button.link.mono", { type: "button", onclick: () => select(name) }, label) : null;

export function problemView({ severity = "error", layer, message }, select) {
  const isError = severity === "error";
  return h(
    isError ? "div.problem.error" : "div.problem.warning",
    h("strong", isError ? "Error" : "Warning"),
    h("span", layerLink(layer, select), " ", message),
  );
}

export const conditionList = (conditions, select) =>
  firstOf(conditions, 12, ({ expr, reason, layer }) =>
    h("div.entry", h("code.formula", expr), h("span.muted", reason, " ", layerLink(layer, select))),
  );

function boundsText(name, { min, max }) {
  if (max == null) return min == null ? name : `${name} >= ${min}`;
  return min == null ? `${name} <= ${max}` : `${min} <= ${name} <= ${max}`;
}

/** Conditions, and the symbols of which there is more to say than that they are at least 1. */
export function findingsView({ conditions, symbols }, select) {
  const notable = Object.entries(symbols).filter(([, s]) => s.cause || s.original || s.min !== 1 || s.max != null);
  const symbolView = ([name, symbol]) => {
    const note = CAUSES[symbol.cause] ?? symbol.cause ?? (symbol.original && `“${symbol.original}” in the file`);
    return h(
      "div.entry",
      h("code.formula", boundsText(name, symbol)),
      h("span.muted", note, " ", layerLink(symbol.layer, select)),
    );
  };
  return [
    conditions.length > 0 && section("Conditions", conditionList(conditions, select)),
    notable.length > 0 && section("Symbols", firstOf(notable, 12, symbolView)),
  ];
}
