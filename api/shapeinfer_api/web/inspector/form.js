// What the user asks of a model: numbers for its named sizes, and other shapes for its inputs.
import { byId, fill, h, markField, unmarkFields } from "../dom.js";
import { conditionList } from "../findings.js";
import { isKnown, tensorTexts } from "../notation.js";
import { sizesText } from "./figures.js";
import { Inputs, isName, wordsOf } from "./inputs.js";
import { SizeFields } from "./size-fields.js";

const MOST_NAMED = 6; // on a button

const form = byId("model-inputs");

/** A change is `{sizes, inputs}`, by name. This says what it sets. */
export function changeText({ sizes = {}, inputs = {} }) {
  const shapes = Object.entries(inputs).map(([name, shape]) => `${name} to [${shape.join(", ")}]`);
  const more = shapes.length > 2 && `${shapes.length - 2} more inputs`;
  return `Set ${[sizesText(sizes, MOST_NAMED), ...shapes.slice(0, 2), more].filter(Boolean).join(", ")}`;
}

export class ModelForm {
  #sizes = new SizeFields();
  #onEdit;
  #accepted = null; // the last answer about accepted sizes, with the `key` of what was asked
  #example = null; // sizes for the names that are still open

  /** `onEdit(isTyping)` is called at each change. */
  constructor(declared, onEdit) {
    this.#onEdit = onEdit;
    this.inputs = new Inputs(declared);
    fill(byId("size-notes"));
    byId("reset-inputs").hidden = true;
    form.oninput = () => this.#edited(true);
    form.onkeydown = ({ key, target }) => {
      if (key === "Enter" && target.matches("input")) this.#edited(false);
    };
    byId("reset-inputs").onclick = () => {
      form.reset();
      this.inputs.fields[0].shape.focus();
      this.#edited(false);
    };
  }

  #edited(isTyping) {
    const { inputs, sizes } = this.fields();
    byId("reset-inputs").hidden = !inputs && !sizes;
    this.#onEdit(isTyping);
  }

  /** The request's fields. */
  fields() {
    return { inputs: this.inputs.changed(), sizes: this.#sizes.values() };
  }

  sizeNames() {
    return this.#sizes.names();
  }

  /** What has been typed, for `restore`. */
  typed() {
    return { inputs: this.inputs.texts(), sizes: this.#sizes.values() };
  }

  restore({ inputs, sizes }) {
    for (const texts of inputs) this.inputs.setText(...texts);
    if (sizes) this.#sizes.set(sizes);
    if (inputs.length || sizes) this.#edited(false);
  }

  apply({ sizes = {}, inputs = {} }) {
    const wasPressed = document.activeElement.matches("button");
    this.#sizes.set(sizes);
    for (const [name, shape] of Object.entries(inputs)) this.inputs.setText(name, tensorTexts(shape).shape);
    // The button is about to go, and would take the focus with it.
    const first = this.#sizes.control(Object.keys(sizes)[0]) ?? this.inputs.find(Object.keys(inputs)[0])?.shape;
    if (wasPressed) first?.focus();
    this.#edited(false);
  }

  /** The least change that gives the inputs these shapes: by name where a dim has one. */
  changeTo(shapes) {
    const [sizes, inputs] = [new Map(), new Map()];
    for (const { name, written, current } of this.inputs.fields) {
      const wanted = Object.hasOwn(shapes, name) && shapes[name];
      if (!wanted || wanted.length !== written?.length) continue;
      const shape = written.map((dim, axis) => {
        if (isName(dim) && isKnown(wanted[axis]) && wanted[axis] !== current[axis]) sizes.set(dim, wanted[axis]);
        return isKnown(dim) ? wanted[axis] : dim;
      });
      if (String(shape) !== String(written)) inputs.set(name, shape);
    }
    return { sizes: Object.fromEntries(sizes), inputs: Object.fromEntries(inputs) };
  }

  /** Tells whether the refusal was only about sizes that no input has any more. Those are dropped. */
  dropLostSizes({ field, expected }) {
    if (field !== "sizes" || !Array.isArray(expected)) return false;
    if (Object.keys(this.#sizes.values() ?? {}).every((name) => expected.includes(name))) return false;
    this.#sizes.keep(expected);
    return true;
  }

  showError({ field = "", message }) {
    unmarkFields(form);
    const [, kind, name] = /^(sizes|inputs)\.(.*)/s.exec(field) ?? [];
    const control = kind === "sizes" ? this.#sizes.control(name) : this.inputs.find(name)?.shape;
    if (control) markField(control, message);
  }

  showAnswer({ inputs, symbols, details }) {
    unmarkFields(form);
    const given = Object.keys(this.#sizes.values() ?? {});
    const open = Object.keys(symbols).filter((name) => !symbols[name].cause);
    this.#sizes.keep([...given, ...open]);
    this.inputs.showAnswer(inputs, (name) => given.includes(name));
    this.#example = details.example;
    if (!this.hasRulesFor(this.inputs.freed())) {
      this.#accepted = null;
      fill(byId("size-notes"));
    }
    this.#drawRules();
  }

  /** Whether a condition stands among the notes already. */
  shows({ expr }) {
    return Boolean(this.#accepted?.shown.has(expr));
  }

  hasRulesFor(freed) {
    return this.#accepted?.key === JSON.stringify(freed);
  }

  showRules(freed, { sizes, inputs, joint, complete, problems, example }, selectLayer) {
    // After a failure, the rules hold only the layers before it, and would read as sizes that work.
    const fails = problems.some(({ severity }) => severity === "error");
    const tied = new Set(joint.flatMap(({ expr }) => wordsOf(expr)));
    this.#accepted = {
      key: JSON.stringify(freed),
      rules: new Map(fails ? [] : Object.entries(sizes)),
      inputs,
      mayHaveMore: (name) => !complete || tied.has(name),
      example,
      shown: new Set(fails ? [] : joint.map(({ expr }) => expr)),
    };
    fill(
      byId("size-notes"),
      !fails && joint.length > 0 && [h("p.muted", "The sizes must also satisfy:"), conditionList(joint, selectLayer)],
      problems.filter(({ code }) => code === "declared_relation").map(({ message }) => h("p.muted", message)),
      !fails && !complete && h("p.muted", "Not every layer or size is known, so there may be further rules."),
    );
    this.#drawRules();
  }

  /** Sizes that were checked to work: for the names that are open, or where the others fail, for all. */
  usualSizes() {
    const sizes = Object.entries(this.#example ?? this.#accepted?.example ?? {});
    return Object.fromEntries(sizes.filter(([name]) => this.#sizes.has(name)));
  }

  #drawRules() {
    const { rules = new Map(), mayHaveMore } = this.#accepted ?? {};
    this.#sizes.showRules(rules, mayHaveMore, (name, size) => this.apply({ sizes: { [name]: size } }));
    this.inputs.showRules(this.#accepted, (inputs) => this.apply({ inputs }));
    // The notes go with the fields that they are about.
    byId(byId("sizes").hidden ? "input-fields" : "usual-sizes").after(byId("size-notes"));
    const sizes = this.usualSizes();
    const button = h(
      "button",
      { type: "button", title: sizesText(sizes), onclick: () => this.apply({ sizes }) },
      h("span", "Try usual sizes"),
      " ",
      h("code", sizesText(sizes, MOST_NAMED)),
    );
    fill(byId("usual-sizes"), Object.keys(sizes).length > 0 && button);
  }
}
