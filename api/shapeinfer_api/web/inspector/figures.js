// Counts of parameters and of multiply-accumulates, in few characters and in full.
import { h } from "../dom.js";
import { isKnown, rounded } from "../notation.js";

const SHORT_CODE = 60;

/** For a cell of the table. NaN is a formula for which no sizes are at hand. */
export function figureText(count, isIncomplete) {
  if (Number.isNaN(count) || (isIncomplete && !count)) return "?";
  return count ? `${isIncomplete ? "≥" : ""}${rounded(count)}` : "";
}

/** Code that takes one line until it is opened, where it is long. */
export const foldedCode = (code) =>
  code.textContent.length > SHORT_CODE ? h("details.long", h("summary", code)) : code;

/** A number or a formula, exactly. */
export function exactView(figure) {
  if (isKnown(figure)) return h("strong", BigInt(figure).toLocaleString("en"));
  return foldedCode(h("code.formula", figure));
}

export const sizesText = (sizes, most = Infinity) => {
  const all = Object.entries(sizes).map(([name, size]) => `${name}=${size}`);
  return all.length > most ? `${all.slice(0, most - 1).join(", ")} and ${all.length - most + 1} more` : all.join(", ");
};
