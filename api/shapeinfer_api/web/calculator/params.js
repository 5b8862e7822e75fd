// The fields for a type's parameters, made from their JSON Schema.
import { h } from "../dom.js";
import { suggestions, withCode } from "./controls.js";
import { PARAM, paramNames, paramText, variantsOf } from "./state.js";

const PARAMS_IN_SIGHT = 10;
const KINDS = { integer: "integer", number: "number", array: "list", object: "JSON", string: "text" };
const ALTERNATIVES = new Intl.ListFormat("en-GB", { type: "disjunction" });
// A default that is no fixed value ends its parameter's description.
const DESCRIBED_DEFAULT = /(?:^|[;,.] )by default,? (.*?)\.?$/i;

export function paramFields(details, state) {
  const { properties = {}, required = [] } = details.params;
  const names = [...new Set([...Object.keys(properties), ...paramNames(state)])];
  // Names such as `kernel-x` are old files' spellings of other parameters, and what has no type is rarely set.
  const isRare = (name) => /-[a-z]$/.test(name) || !variantsOf(details, name).some(({ type }) => type);
  const usual = names.filter((name) => !isRare(name)).slice(0, PARAMS_IN_SIGHT);
  const inSight = (name) => usual.includes(name) || required.includes(name) || state.has(PARAM + name);
  const field = (name) => paramField(details, name, state.get(PARAM + name) ?? "");
  const outputs = h("input", { name: "num_outputs", id: "num_outputs", value: state.get("num_outputs") });
  return [
    names.length ? names.filter(inSight).map(field) : h("p.muted", "No parameter decides this type’s shapes."),
    h(
      "details",
      { open: Boolean(state.get("num_outputs")) },
      h("summary", "More"),
      names.filter((name) => !inSight(name)).map(field),
      row("num_outputs", outputs, "where the number of outputs is free"),
      details.ignored.length > 0 && h("p.muted", `Known, but of no effect on shapes: ${details.ignored.join(", ")}.`),
    ),
  ];
}

function paramField(details, name, text) {
  const { properties = {}, required = [] } = details.params;
  const attributes = { name: PARAM + name, id: PARAM + name };
  if (!Object.hasOwn(properties, name)) {
    const hint = details.ignored.includes(name) ? "no effect on shapes" : "";
    return row(name, textControl(attributes, text), hint);
  }
  const schema = properties[name];
  const variants = variantsOf(details, name);
  const unset = required.includes(name) ? null : defaultText(schema);
  const description = schema.description?.replace(DESCRIBED_DEFAULT, "");
  const choices = variants.map((variant) => choicesOf(variant, schema)?.map(paramText));
  if (choices.length && choices.every(Boolean)) {
    const saysMore = !choices.flat().some((choice) => description?.includes(choice));
    return row(name, menu(attributes, choices.flat(), text, unset), saysMore ? description : "");
  }
  const words = choices.filter(Boolean).flat();
  const list = words.length > 0 && `${PARAM}${name}-words`;
  const control = textControl({ ...attributes, list, placeholder: unset ?? "required" }, text);
  const kinds = variants.filter((_, index) => !choices[index]).map(kindOf);
  const takes = ALTERNATIVES.format(new Set([...kinds.filter(Boolean), ...words.map((word) => `\`${word}\``)]));
  return row(name, control, description || takes, list && suggestions(list, words));
}

function choicesOf(variant, schema) {
  if (variant.type === "boolean") return [true, false];
  if ("const" in variant) return [variant.const];
  // A text's `examples` are its usual words. They stand for the numbers too, where it may be given as one.
  const words = variant.examples ?? schema.examples;
  return variant.enum ?? (words?.every((word) => typeof word === "string") ? words : undefined);
}

const kindOf = ({ type, items }, _, variants) =>
  items?.type === "integer" && variants.length === 1 ? "integers" : KINDS[type];

function defaultText({ default: value, description = "" }) {
  if (value == null) return DESCRIBED_DEFAULT.exec(description)?.[1] ?? "";
  return paramText(Array.isArray(value) && value.length === 1 ? value[0] : value);
}

/** `unset` is what an empty parameter means, and null where one is required. */
function menu(attributes, choices, text, unset) {
  const empty = unset === null ? "choose" : unset ? `${unset} (default)` : "not set";
  const texts = [...new Set(["", ...choices, text])];
  const options = texts.map((value) => h("option", { value, selected: value === text }, value || empty));
  return h("select", attributes, options);
}

const textControl = (attributes, text) =>
  /^\[?\{|^\[".*\(/.test(text)
    ? h("textarea", { ...attributes, rows: 6 }, text)
    : h("input", { ...attributes, value: text });

const row = (name, control, hint, ...rest) =>
  h(
    "div.field.param-field",
    h(name.length > 15 ? "label.long" : "label", { for: control.id }, name),
    control,
    h("span.hint.muted", withCode(hint ?? "")),
    rest,
  );
