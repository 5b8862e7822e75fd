// Where each dim of a tensor comes from, or where the two sides of a mismatch parted.
import { firstOf, h, section } from "../dom.js";
import { dimView, layerLink } from "../findings.js";
import { endOf } from "../notation.js";

const STEP_NAME_LENGTH = 20;

export function explanationView({ shape, dims, mismatch, pins }, select) {
  const stepView = ({ size, layer, type, note }) =>
    h(
      "div.step",
      { title: `${type} ${layer}` },
      dimView(size),
      h("span", layerLink(layer, select, endOf(layer, STEP_NAME_LENGTH)), " ", noteView(note)),
    );
  const traceView = (title, { steps }, otherwise) =>
    h("div.trace", h("h3", title), steps.length ? firstOf(steps, 12, stepView) : h("p.muted", otherwise));

  const mismatchView = ({ layer, message, parted_at: start, sides }) => [
    h("p", layerLink(layer, select), " ", message),
    start &&
      h(
        "p",
        "Both sizes come from ",
        start.axis != null && `axis ${start.axis} of `,
        h("code", start.tensor),
        ", which is ",
        dimView(start.size),
        ".",
      ),
    sides.map((side) =>
      traceView(
        [side.axis != null && `Axis ${side.axis} of `, h("code", side.tensor), " is ", dimView(side.size)],
        side,
        "Unchanged since.",
      ),
    ),
  ];
  const nothing = shape ? "A scalar has none." : "Not even the rank is known.";
  return [
    mismatch && section("Why it fails", mismatchView(mismatch)),
    dims.length > 0 &&
      section(
        "Dims",
        dims.map((dim) => traceView([`Axis ${dim.axis} is `, dimView(dim.size)], dim, "Its origin isn’t known.")),
      ),
    !mismatch && !dims.length && section("Dims", h("p.muted", nothing)),
    pins.length > 0 &&
      section(
        "What fixes a size",
        firstOf(pins, 4, ({ text }) => h("p", text)),
      ),
  ];
}

const noteView = (note) => h(note.includes("->") ? "code.muted" : "span.muted", note.replace("->", "→"));
