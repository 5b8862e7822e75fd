// A type's form, made from its inputs and the JSON Schema of its parameters.
import { fill, h, section } from "../dom.js";
import { exampleState, inputCount, PARAM, paramNames, paramText, TENSOR_PARTS, variantsOf } from "./state.js";

const PARAMS_IN_SIGHT = 10;
const KINDS = { integer: "integer", number: "number", array: "list", object: "JSON", string: "text" };

/** `redraw(state, focused)` is called where a button changes which fields there are. */
export function drawForm(form, details, state, redraw) {
  const count = Math.max(inputCount(state), details.inputs.filter((slot) => !(slot.variadic && slot.optional)).length);
  const addInput = () => {
    const grown = readForm(form);
    grown.set("inputs", count + 1);
    redraw(grown, `shape.${count}`);
  };
  const hidden = { type: details.name, domain: details.domain, inputs: count };
  fill(
    form,
    Object.entries(hidden).map(([name, value]) => h("input", { type: "hidden", name, value })),
    heading(details, () => redraw(exampleState(details), "example")),
    (count > 0 || details.inputs.length > 0) &&
      section(
        "Inputs",
        h(
          "div.tensor-fields.captions",
          { "aria-hidden": "true" },
          ["", "Shape", "Dtype", "Value"].map((text) => h("span", text)),
        ),
        Array.from({ length: count }, (_, index) => inputField(details.inputs, index, state)),
        details.inputs.at(-1)?.variadic &&
          h("button.link.beneath", { type: "button", onclick: addInput }, "Add an input"),
        h("p.beneath.muted", withCode("A dim is a number, a name, a formula or a range: `224`, `N`, `2*S+1`, `1..8`.")),
      ),
    section("Parameters", paramFields(details, state)),
  );
}

export const readForm = (form) =>
  new URLSearchParams([...new FormData(form)].map(([name, text]) => [name, text.trim()]).filter(([, text]) => text));

/** The control for an error's `field`, such as `params.kernel` or `inputs.0`. */
export function controlFor(form, { field = "", expected }) {
  const [group, name] = field.split(".");
  const part = expected === "a dtype" ? "dtype" : "shape";
  const key = group === "params" ? PARAM + name : group === "inputs" ? `${part}.${name}` : group;
  const control = form.elements.namedItem(key);
  return control?.closest(".field") ? control : null;
}

function heading({ name, domain, summary, versions, since }, reset) {
  const options = versions.map((version) =>
    h("option", { value: version, selected: version === since }, `opset ${version}`),
  );
  return h(
    "div.type-heading",
    h(
      "header",
      h("h1", name),
      h("span.tag", domain),
      versions.length > 1 && h("select", { name: "version", "aria-label": "Version" }, options),
      h("button.link", { type: "button", name: "example", onclick: reset }, "Reset to the example"),
    ),
    h("p.muted", withCode(summary)),
  );
}

const withCode = (text) => text.split("`").map((part, index) => (index % 2 ? h("code", part) : part));

function inputField(slots, index, state) {
  const slot = slots[index] ?? (slots.at(-1)?.variadic ? slots.at(-1) : { name: `input ${index}`, optional: true });
  const label = slot.variadic ? `${slot.name}[${index - slots.length + 1}]` : slot.name;
  const controls = TENSOR_PARTS.map((part) => {
    const name = `${part}.${index}`;
    const unset = state.get(`value.${index}`) ? "follows the value" : slot.optional ? "optional" : null;
    const placeholder = part === "shape" ? unset : null;
    return h("input", { name, id: name, value: state.get(name), placeholder, "aria-label": `${label} ${part}` });
  });
  return h("div.field.tensor-fields", h("label", { for: `shape.${index}` }, label), controls);
}

function paramFields(details, state) {
  const { properties = {}, required = [] } = details.params;
  const names = [...new Set([...Object.keys(properties), ...paramNames(state)])];
  // Names such as `kernel-x` are old files' spellings of other parameters.
  const usual = names.filter((name) => !/-[a-z]$/.test(name)).slice(0, PARAMS_IN_SIGHT);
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
  const schema = Object.hasOwn(properties, name) ? properties[name] : {};
  const variants = variantsOf(details, name);
  const fallback = required.includes(name) ? "required" : schema.default == null ? "" : paramText(schema.default);
  const attributes = { name: PARAM + name, id: PARAM + name };
  const choices = variants.map((variant) => (variant.type === "boolean" ? [true, false] : variant.enum));
  if (choices.length && choices.every(Boolean)) {
    const unset = required.includes(name) ? "choose" : fallback ? `${fallback} (default)` : "not set";
    const texts = [...new Set(["", ...choices.flat().map(paramText), text])];
    const options = texts.map((value) => h("option", { value, selected: value === text }, value || unset));
    return row(name, h("select", attributes, options), schema.description);
  }
  const kinds = [...new Set(variants.map(({ type }) => KINDS[type]).filter(Boolean))].join(" or ");
  const control = /^\[?\{/.test(text)
    ? h("textarea", { ...attributes, rows: 6 }, text)
    : h("input", { ...attributes, value: text, placeholder: fallback });
  return row(name, control, schema.description ?? (details.ignored.includes(name) ? "no effect on shapes" : kinds));
}

const row = (name, control, hint = "") =>
  h(
    "div.field.param-field",
    h(name.length > 15 ? "label.long" : "label", { for: control.id }, name),
    control,
    h("span.muted", withCode(hint)),
  );
