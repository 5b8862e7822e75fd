// A model's inputs: a field for each, with the sizes that it accepts and the nearest of them.
import { byId, fill, h, markField, unmarkFields } from "../dom.js";
import { conditionList } from "../findings.js";
import { isKnown, parseTensor, tensorTexts } from "../notation.js";
import { usualSize, validAround } from "./sizes.js";

const form = byId("model-inputs");
const IMAGE_AXES = ["N", "C", "H", "W"];

export class Inputs {
  #fields;
  #onEdit;
  #sizes = null; // `{key, rules, inputs}`: the last answer about accepted sizes, and what was asked

  /** `onEdit(isTyping)` is called at each change. */
  constructor(declared, onEdit) {
    this.#onEdit = onEdit;
    this.#fields = Object.entries(declared).map(([name, tensor], index) => makeField(name, tensor, index));
    fill(form, this.#fields.length ? this.#fields.map(({ view }) => view) : h("p.muted", "This model has none."));
    fill(byId("size-notes"));
    byId("reset-inputs").hidden = true;
    form.oninput = () => this.#edited(true);
    form.onkeydown = ({ key, target }) => {
      if (key === "Enter" && target.matches("input")) this.#edited(false);
    };
    byId("reset-inputs").onclick = () => {
      form.reset();
      this.#fields[0].shape.focus();
      this.#edited(false);
    };
  }

  #edited(isTyping) {
    byId("reset-inputs").hidden = !this.changed();
    this.#onEdit(isTyping);
  }

  /** The inputs that differ from the file's, or null. An empty field means the file's own. */
  changed() {
    const differs = (control) => control && ![control.defaultValue, ""].includes(control.value.trim());
    const entries = this.#fields
      .filter(({ shape, value }) => differs(shape) || differs(value))
      .map(({ name, shape, value }) => [
        name,
        parseTensor({ shape: shape.value.trim() || shape.defaultValue, value: value?.value }),
      ]);
    return entries.length ? Object.fromEntries(entries) : null;
  }

  set(shapes) {
    const changed = this.#fields.filter(({ name }) => Object.hasOwn(shapes, name) && shapes[name]);
    for (const { name, shape } of changed) shape.value = tensorTexts(shapes[name]).shape;
    // The button that was pressed is about to go, and would take the focus with it.
    if (document.activeElement.matches("button")) changed[0]?.shape.focus();
    this.#edited(false);
  }

  showError({ field, message }) {
    unmarkFields(form);
    const culprit = this.#fields.find(({ name }) => field === `inputs.${name}`);
    if (culprit) markField(culprit.shape, message);
  }

  showAnswer(inputs) {
    unmarkFields(form);
    for (const field of this.#fields) field.current = inputs[field.name]?.shape;
    if (!this.hasSizesFor(this.freed())) {
      this.#sizes = null;
      fill(byId("size-notes"));
    }
    this.#drawRules();
  }

  /** The inputs at which to ask for accepted sizes: a name for each dim that the file leaves open or the user changed. */
  freed() {
    const typed = new Set(this.#fields.flatMap(({ current }) => current ?? []));
    const entries = this.#fields.flatMap(({ name, declared, current, value }, index) => {
      if (!current) return [];
      const own = declared?.length === current.length ? declared : [];
      if (value?.value.trim()) return [[name, parseTensor({ shape: tensorTexts(current).shape, value: value.value })]];
      const shape = current.map((dim, axis) => {
        if (!isKnown(dim) || dim === own[axis]) return dim;
        const isOpen = axis < own.length && !isKnown(own[axis]) && !typed.has(own[axis]);
        return isOpen ? own[axis] : this.#nameFor(index, axis, typed);
      });
      return String(shape) === String(declared) ? [] : [[name, shape]];
    });
    return entries.length ? Object.fromEntries(entries) : null;
  }

  #nameFor(index, axis, typed = new Set()) {
    const taken = new Set([...typed, ...this.#fields.flatMap(({ declared }) => declared ?? [])]);
    const { current, name: input } = this.#fields[index];
    const stem = input.replace(/\W+/g, "_").replace(/^[\d_]+|_+$/g, "") || "input";
    const isImage = this.#fields.length === 1 && current.length === 4 && [1, 3, "C"].includes(current[1]);
    let name = isImage ? IMAGE_AXES[axis] : `${stem}_axis${axis}`;
    while (taken.has(name)) name += "_";
    return name;
  }

  hasSizesFor(freed) {
    return this.#sizes?.key === JSON.stringify(freed);
  }

  showSizes(freed, { sizes, inputs, joint, complete, problems }, selectLayer) {
    this.#sizes = { key: JSON.stringify(freed), rules: new Map(Object.entries(sizes)), inputs };
    fill(
      byId("size-notes"),
      joint.length > 0 && [h("p.muted", "The sizes must also satisfy:"), conditionList(joint, selectLayer)],
      problems.filter(({ code }) => code === "declared_relation").map(({ message }) => h("p.muted", message)),
      !complete && h("p.muted", "Not every layer or size is known, so there may be further rules."),
    );
    this.#drawRules();
  }

  /** For each axis of an input that has a rule: `{axis, name, rule}`. */
  #rulesOf({ name }) {
    const shape = this.#sizes?.inputs[name]?.shape ?? [];
    return shape.map((dim, axis) => ({ axis, name: dim, rule: this.#sizes.rules.get(dim) })).filter(({ rule }) => rule);
  }

  #drawRules() {
    this.#fields.forEach((field, index) => {
      const isFixed =
        field.current?.length > 0 && field.current.every(isKnown) && String(field.current) === String(field.declared);
      const free = () => this.set({ [field.name]: field.current.map((_, axis) => this.#nameFor(index, axis)) });
      fill(
        field.rules,
        this.#rulesOf(field).map((entry) => this.#ruleView(field, entry)),
        isFixed &&
          h(
            "p.muted",
            "Fixed in the file. ",
            h("button.link", { type: "button", onclick: free }, "Which sizes would work?"),
          ),
      );
    });
  }

  #ruleView(field, { axis, name, rule }) {
    const size = field.current[axis];
    // The rules speak of sizes from 1 on; whether 0 works is for the answer to say.
    const around = typeof size === "number" && size > 0 ? validAround(size, rule) : [size];
    const isValid = around.includes(size);
    const button = (valid) =>
      h(
        "button",
        { type: "button", "aria-label": `Set ${name} to ${valid}`, onclick: () => this.#setSize(name, valid) },
        valid,
      );
    return h(
      isValid ? "div.rule" : "div.rule.broken",
      { title: rule.layers.length ? `Needed by ${rule.layers.slice(0, 8).join(", ")}` : null },
      h("code.formula", name),
      h("span", rule.text),
      !isValid && h("span.nearest", around.map(button)),
    );
  }

  /** Sets every axis that goes by this name, in all inputs. */
  #setSize(name, size) {
    this.#setDims((dim, axis, field) => (this.#sizes.inputs[field.name]?.shape[axis] === name ? size : dim));
  }

  /** Gives every name a size, and one that its rule allows where that is known by now. */
  makeConcrete() {
    const chosen = new Map();
    this.#setDims((dim, axis, { current }) => {
      if (isKnown(dim)) return dim;
      if (!chosen.has(dim)) chosen.set(dim, usualSize(axis, current.length, this.#sizes?.rules.get(dim)));
      return /^\w+$/.test(dim) ? chosen.get(dim) : dim;
    });
  }

  #setDims(change) {
    const shapeOf = (field) => field.current?.map((dim, axis) => change(dim, axis, field));
    this.set(Object.fromEntries(this.#fields.map((field) => [field.name, shapeOf(field)])));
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
  return { name, declared: tensor.shape, current: tensor.shape, shape, value, rules, view };
}
