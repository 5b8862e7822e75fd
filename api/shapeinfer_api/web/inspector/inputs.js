// A field for each of a model's inputs, and the names that stand in for its numbers when other sizes are asked about.
import { byId, fill, h } from "../dom.js";
import { isKnown, parseTensor, tensorTexts } from "../notation.js";
import { foldedFields } from "./size-fields.js";
import { ruleView } from "./sizes.js";

const IMAGE_AXES = ["N", "C", "H", "W"];
const IN_SIGHT = 3;

export const isName = (dim) => /^[\p{L}_][\p{L}\d_]*$/u.test(dim);
/** The names and numbers in an expression. */
export const wordsOf = (expression) => String(expression).split(/[^\p{L}\d_]+/u);
const dimTexts = (shapeText) => shapeText.match(/[^\s,[\]][^,[\]]*/g);
const differs = (control) => control && ![control.defaultValue, ""].includes(control.value.trim());
const orNull = (entries) => (entries.length ? Object.fromEntries(entries) : null);

export class Inputs {
  /** Each has its shape as the file `declared` it, as it is now (`current`), and before sizes are set (`written`). */
  fields;

  constructor(declared) {
    this.fields = Object.entries(declared).map(([name, tensor], index) => makeField(name, tensor, index));
    const views = this.fields.map(({ view }) => view);
    fill(
      byId("input-fields"),
      views.length ? foldedFields(views, IN_SIGHT, "input") : h("p.muted", "This model has none."),
    );
  }

  find = (name) => this.fields.find((field) => field.name === name);
  #edited = () => this.fields.filter(({ shape, value }) => differs(shape) || differs(value));

  /** The inputs that differ from the file's, or null. An empty field means the file's own. */
  changed() {
    const tensorOf = ({ shape, value }) =>
      parseTensor({ shape: shape.value.trim() || shape.defaultValue, value: value?.value });
    return orNull(this.#edited().map((field) => [field.name, tensorOf(field)]));
  }

  /** `[name, shape, value]` for each field that was edited. */
  texts() {
    return this.#edited().map(({ name, shape, value }) => [name, shape.value, value?.value]);
  }

  setText(name, shape, value) {
    const field = this.find(name);
    if (field) field.shape.value = shape;
    if (field?.value && value) field.value.value = value;
  }

  /** `sized` tells whether a name has been given a number. */
  showAnswer(inputs, sized) {
    for (const field of this.fields) {
      field.current = inputs[field.name]?.shape;
      const typed = differs(field.shape) ? dimTexts(field.shape.value) : field.declared;
      // The answer has a number where a name was given one, so such a dim is taken as it was typed.
      const hasSize = (axis) => typed?.length === field.current.length && wordsOf(typed[axis]).some(sized);
      field.written = field.current?.map((dim, axis) => (hasSize(axis) ? typed[axis].trim() : dim));
    }
  }

  /** The inputs at which to ask for accepted sizes: a name for each dim that the file leaves open or the user changed. */
  freed() {
    const entries = this.fields.flatMap((field) => {
      const { name, declared, written, value } = field;
      if (!written) return [];
      if (value?.value.trim()) return [[name, parseTensor({ shape: tensorTexts(written).shape, value: value.value })]];
      const shape = this.#freedShape(field);
      return String(shape) === String(declared) ? [] : [[name, shape]];
    });
    return orNull(entries);
  }

  #freedShape(field) {
    const { declared, written } = field;
    const own = declared?.length === written.length ? declared : [];
    return written.map((dim, axis) => {
      if (!isKnown(dim) || dim === own[axis]) return dim;
      return axis < own.length && !isKnown(own[axis]) ? own[axis] : this.#nameFor(field, axis);
    });
  }

  /** By input, what to make dynamic: the sizes that the user changed, or else the batch. */
  dynamic() {
    const fields = this.fields.filter(({ written }) => written);
    const shapes = fields.map((field) => this.#freedShape(field));
    const batch = this.#batchToFree(fields, shapes);
    // Every input that has the batch must get the same name for it.
    return fields.map(({ name, declared }, index) => {
      const hasBatch = batch && declared?.[0] === batch.size;
      return [name, hasBatch ? shapes[index].with(0, batch.name) : shapes[index]];
    });
  }

  /** The batch's `size` in the file and its new `name`. Null where it isn't fixed, or only other sizes changed. */
  #batchToFree(fields, shapes) {
    const changed = fields.findIndex(({ declared }, index) => isKnown(declared?.[0]) && !isKnown(shapes[index][0]));
    if (changed >= 0) return { size: fields[changed].declared[0], name: shapes[changed][0] };
    if (this.freed()) return null;
    const first = fields.find(({ written }) => written.length > 1);
    return isKnown(first?.declared?.[0]) ? { size: first.declared[0], name: this.#nameFor(first, 0) } : null;
  }

  #nameFor({ name: input, written }, axis) {
    const taken = new Set(this.fields.flatMap((field) => [field.declared ?? [], field.written ?? []].flat()));
    const stem = input.replace(/\W+/g, "_").replace(/^[\d_]+|_+$/g, "") || "input";
    const isImage = this.fields.length === 1 && written.length === 4 && [1, 3, "C"].includes(written[1]);
    const isBatch = axis === 0 && written.length > 1 && written[0] === this.fields[0].written?.[0];
    let name = isImage || isBatch ? IMAGE_AXES[axis] : `${stem}_${axis}`;
    while (taken.has(name)) name += "_";
    return name;
  }

  /** The rules for the numbers in each field. `accepted` is an answer about sizes, and `set` takes shapes by input. */
  showRules(accepted, set) {
    const nameAt = ({ name }, axis) => accepted?.inputs[name]?.shape?.[axis];
    const setSize = (name, size) => {
      const shapeOf = (field) =>
        field.written?.map((dim, axis) => (isKnown(dim) && nameAt(field, axis) === name ? size : dim));
      const changed = this.fields.filter((field) => String(shapeOf(field)) !== String(field.written));
      set(orNull(changed.map((field) => [field.name, shapeOf(field)])));
    };
    for (const field of this.fields) {
      const { name, declared, written } = field;
      const ruleAt = (size, axis) => {
        const [label, rule] = [nameAt(field, axis), accepted?.rules.get(nameAt(field, axis))];
        return (
          isKnown(size) && rule && ruleView(label, size, rule, (valid) => setSize(label, valid), { isNamed: true })
        );
      };
      const isFixed = written?.length > 0 && written.every(isKnown) && String(written) === String(declared);
      const names = isFixed && written.map((_, axis) => this.#nameFor(field, axis));
      const free = () =>
        h("button.link", { type: "button", onclick: () => set({ [name]: names }) }, `Set [${names.join(", ")}]`);
      fill(
        field.rules,
        written?.map(ruleAt),
        isFixed && h("p.muted", "Fixed in the file. Which sizes would work? ", free()),
      );
    }
  }
}

function makeField(name, tensor, index) {
  const id = `model-input-${index}`;
  const { shape: text } = tensorTexts({ shape: tensor.shape });
  const shape = h("input", { id, value: text, placeholder: text });
  // Only a scalar's or a vector's value can decide a shape.
  const value =
    tensor.shape?.length <= 1
      ? h("input", { placeholder: "value, if shapes depend on it", "aria-label": `${name} value` })
      : null;
  const rules = h("div.rules");
  const view = h(
    "div.model-input",
    h("div.field", h("label.mono", { for: id }, name), h("span.muted", tensor.dtype), shape, value),
    rules,
  );
  return { name, declared: tensor.shape, current: tensor.shape, written: tensor.shape, shape, value, rules, view };
}
