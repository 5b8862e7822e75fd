// What the whole model costs, as numbers or as formulas in the sizes.
import { byId, fill, h } from "../dom.js";
import { byteText, isKnown, rounded } from "../notation.js";
import { exactView } from "./figures.js";

const FIGURES = [
  ["parameters", "Parameters"],
  ["macs", "Multiply-accumulates"],
  ["peak_activation_bytes", "Peak activation bytes"],
];

export const drawCostNote = (...note) => fill(byId("cost-figures"), h("p.muted", note));

export function drawCost(cost) {
  const figureView = ([name, label]) => {
    const [figure, isBytes] = [cost[name], name.endsWith("bytes")];
    const isNumber = isKnown(figure);
    if (isNumber && isBytes) return null; // the plot has it
    const isIncomplete = cost.incomplete.includes(name);
    const number = () => h("strong", { title: BigInt(figure).toLocaleString("en") }, rounded(Number(figure)));
    const weights = name === "parameters" && cost.parameter_bytes > 0 && !cost.incomplete.includes("parameter_bytes");
    return h(
      isNumber ? "div.figure" : "div.figure.wide",
      h("span.muted", label, isIncomplete && figure !== 0 && " (incomplete)"),
      isIncomplete && figure === 0 ? "unknown" : isNumber ? number() : exactView(figure),
      weights && h("span.muted", byteText(Number(cost.parameter_bytes))),
    );
  };
  const gaps = cost.problems
    .filter(({ code }) => code === "incomplete_cost")
    .map(({ message }) => h("p.muted", message));
  fill(
    byId("cost-figures"),
    FIGURES.map(figureView),
    gaps.length > 0 && h("details.gaps", h("summary", "What is left out"), gaps),
  );
}
