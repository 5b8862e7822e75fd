// One field for each named size of a model's inputs. A number there is set in every input.
import { byId, fill, h } from "../dom.js";
import { counted, jsonOr } from "../notation.js";
import { allowsAnySize, ruleView } from "./sizes.js";

const IN_SIGHT = 6;
const LONGEST_BESIDE_RULE = 12; // a longer name sends the rules to lines of their own
const CHARACTER = 7.4;

/** The first of many fields, and the others folded. All of them stay in the form. */
export function foldedFields(views, inSight, noun) {
  if (views.length <= inSight + 1) return views;
  const rest = views.slice(inSight);
  return [views.slice(0, inSight), h("details", h("summary", counted(rest.length, `more ${noun}`)), rest)];
}

export class SizeFields {
  #fields = new Map(); // by name: `{input, rule, view}`

  constructor() {
    this.#draw();
  }

  names = () => [...this.#fields.keys()];
  has = (name) => this.#fields.has(name);
  control = (name) => this.#fields.get(name)?.input;

  /** The fields that aren't empty. What is no number goes as text, for the service to refuse. */
  values() {
    const texts = [...this.#fields].map(([name, { input }]) => [name, input.value.trim()]);
    const entries = texts.filter(([, text]) => text).map(([name, text]) => [name, jsonOr(text, text)]);
    return entries.length ? Object.fromEntries(entries) : null;
  }

  set(sizes) {
    this.keep([...this.#fields.keys(), ...Object.keys(sizes)]);
    for (const [name, size] of Object.entries(sizes)) this.control(name).value = size;
  }

  /** Leaves fields for exactly these names. Those that are there keep their text and their place. */
  keep(names) {
    const wanted = new Set(names);
    if (wanted.size === this.#fields.size && names.every(this.has)) return;
    for (const name of this.#fields.keys()) if (!wanted.has(name)) this.#fields.delete(name);
    for (const name of wanted) if (!this.has(name)) this.#fields.set(name, makeField(name));
    this.#draw();
  }

  /** `rules` is a map by name. Of a name that `mayHaveMore` conditions, "any size" would say too much. */
  showRules(rules, mayHaveMore, set) {
    const values = new Map(Object.entries(this.values() ?? {}));
    for (const [name, field] of this.#fields) {
      const rule = rules.get(name);
      const isTold = rule && !(allowsAnySize(rule) && mayHaveMore(name));
      fill(field.rule, isTold && ruleView(name, values.get(name), rule, (size) => set(name, size)));
    }
  }

  #draw() {
    const focused = document.activeElement;
    const views = [...this.#fields.values()].map(({ view }) => view);
    fill(byId("size-fields"), foldedFields(views, IN_SIGHT, "size"));
    const longest = Math.max(1, ...this.names().map(({ length }) => length));
    byId("size-fields").style.setProperty("--names", `${longest * CHARACTER}px`);
    byId("size-fields").classList.toggle("long-names", longest > LONGEST_BESIDE_RULE);
    byId("sizes").hidden = !views.length;
    if (byId("size-fields").contains(focused)) focused.focus();
  }
}

function makeField(name) {
  const id = `model-size-${name}`;
  const input = h("input", { id, inputmode: "numeric" });
  const rule = h("div.size-rule");
  return { input, rule, view: h("div.field.size", h("label.mono.formula", { for: id }, name), input, rule) };
}
