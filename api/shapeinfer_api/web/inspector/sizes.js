// A size's rule, `min <= size <= max` with `size % period` among `residues`, and the valid sizes near one that breaks it.
import { h } from "../dom.js";

/** The greatest valid size up to `size`, and the least from it on. Both are `size` where that is valid. */
export function validAround(size, { min, max, period, residues }) {
  const [low, high] = [Number(min), Number(max ?? Infinity)];
  const modulo = (number) => ((number % period) + Number(period)) % period;
  const [top, bottom] = [Math.min(size, high), Math.max(size, low)];
  const below = residues.reduce((best, residue) => Math.max(best, top - modulo(top - residue)), -Infinity);
  const above = residues.reduce((best, residue) => Math.min(best, bottom + modulo(residue - bottom)), Infinity);
  return [below, above].filter((found) => Number.isSafeInteger(found) && low <= found && found <= high);
}

export const allowsAnySize = ({ min, max, period }) => min <= 1 && max == null && period === 1;

/** The rule in words. Where `size` breaks it, there are buttons that call `set` with a valid one. */
export function ruleView(name, size, rule, set, { isNamed = false } = {}) {
  // The rules speak of sizes from 1 on; whether 0 works is for the answer to say.
  const around = typeof size === "number" && size > 0 ? validAround(size, rule) : [size];
  const isValid = around.includes(size);
  const title = rule.layers.length ? `Needed by ${rule.layers.slice(0, 8).join(", ")}` : null;
  const button = (valid) => h("button", { type: "button", onclick: () => set(valid) }, `Set ${name}=${valid}`);
  return h(
    isValid ? "div.rule" : "div.rule.broken",
    isNamed && h("code.formula", name),
    h("span", { title }, rule.text),
    !isValid && h("div.nearest", around.map(button)),
  );
}
