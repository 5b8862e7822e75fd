// A layer's answer or error. The part that is its verdict stays in view in a narrow window.
import { firstOf, h, section } from "../dom.js";
import { dimView, findingsView, problemView, shapeView } from "../findings.js";
import { byteCount, byteText, isKnown, rounded } from "../notation.js";

const SHORTEST_ROUNDED = 100_000;

const verdict = (title, ...children) => h("section.verdict", h("header", h("h2", title)), children);

export function answerView(answer) {
  const { outputs, problems } = answer;
  const output = ([index, tensor]) => outputView(tensor, outputs.length > 1 && `output ${index}`);
  return [
    verdict(
      outputs.length === 1 ? "Output" : "Outputs",
      outputs.length ? firstOf([...outputs.entries()], 16, output) : h("p.muted", "This layer has none."),
      problems.map((problem) => problemView(problem)),
    ),
    costView(answer),
    findingsView(answer),
  ];
}

export function refusalView({ control, label, message, afterLabel }) {
  const link = control && h("button.link.mono", { type: "button", onclick: () => control.focus() }, label);
  const content = link ? [link, afterLabel] : message;
  return verdict("Output", h("div.problem.error", h("strong", "Error"), h("span", content)));
}

function outputView(tensor, label) {
  const bytes = byteCount(tensor);
  const value = tensor.value && `value [${tensor.value.join(", ")}]`;
  const notes = [label, tensor.dtype, bytes !== null && byteText(bytes), value];
  return h("div.output", wrappingShape(tensor), h("span.muted", notes.filter(Boolean).join(" · ")));
}

/** A line breaks between two dims where it can, and never before a comma or a bracket. */
function wrappingShape(tensor) {
  if (!tensor.shape?.length) return shapeView(tensor);
  const last = tensor.shape.length - 1;
  const piece = (dim, axis) => [axis > 0 && " ", h("span", axis === 0 && "[", dimView(dim), axis < last ? "," : "]")];
  return h("span.shape", tensor.shape.map(piece));
}

function costView({ macs, parameters }) {
  const row = (name, figure) => [h("dt.muted", name), h("dd", figure)];
  // Weights that are inputs are no parameters of the layer.
  const held = parameters === 0 ? h("span.muted", "none of its own") : figureView(parameters);
  return section("Cost", h("dl.layer-cost", row("Multiply-accumulates", figureView(macs)), row("Parameters", held)));
}

function figureView(figure) {
  if (figure == null) return h("span.muted", "unknown");
  if (!isKnown(figure)) return h("code.formula", figure);
  const count = BigInt(figure);
  const isRounded = count >= SHORTEST_ROUNDED && count < 1e15;
  return [h("code", count.toLocaleString("en")), " ", isRounded && h("span.muted", rounded(Number(count), " "))];
}
