// One line of the table: a tensor, or something that folds.
import { h } from "../dom.js";
import { counted, shapeText } from "../notation.js";
import { indentOf } from "./columns.js";
import { figureText } from "./figures.js";
import { FIGURES } from "./outline.js";

export function shapeOf({ row, result, hasFailed }) {
  if (row && hasFailed && !row.tensor.shape) return "fails";
  return result ? shapeText(result.tensor) : "";
}

/** Among the results of a search, a line `isFlat`: it has no module around it, so it shows its whole name. */
export function lineView(node, columns, { isFlat, isOpen }) {
  const { row, result, outputCount } = node;
  const folds = !isFlat && node.children.length > 0;
  const label = isFlat ? row.graph.prefix + row.name : node.label;
  const cell = (kind, content, title) => h(`span.${kind}`, { role: "gridcell", title }, content);
  const outputs = row ? row.isOutput && "output" : !isOpen && outputCount > 0 && counted(outputCount, "output");
  const name = cell(
    "name",
    [h("span.label", h("bdi", label)), outputs && h("span.mark", outputs), h("span.note", node.note)],
    [row?.name ?? node.module, node.note].filter(Boolean).join(" · "),
  );
  const shape = cell("shape", columns.wrap(shapeOf(node)).map(shapeLine));
  const indent = `${isFlat ? 0 : indentOf(node.depth)}px`;
  for (const each of columns.isStacked ? [name, shape] : [name]) each.style.marginLeft = indent;
  const element = h(
    "div.row",
    { role: "row", "aria-level": isFlat ? 1 : node.depth + 1, "aria-expanded": folds && String(isOpen) },
    name,
    shape,
    cell("dtype", result?.tensor.dtype),
    FIGURES.map((figure) => cell("figure", figureText(node[figure], node.incomplete.has(figure)))),
  );
  element.classList.toggle("minor", Boolean(node.isMinor || row?.isConstant));
  element.classList.toggle("group", !row && !node.module);
  element.classList.toggle("failed", node.hasFailed);
  return element;
}

/** Numbers and formulas have their colours, as everywhere. */
function shapeLine(text) {
  const partView = (part) =>
    /^[[\], ]*$|^(unknown|fails)$/.test(part) ? part : h(/^\d+$/.test(part) ? "span.dim" : "span.formula", part);
  return h("div", text.split(/(^\[|, |,$|\]$)/).map(partView));
}
