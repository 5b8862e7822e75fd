// A type's form: its heading, its inputs and its parameters.
import { fill, h, section } from "../dom.js";
import { suggestions, withCode } from "./controls.js";
import { paramFields } from "./params.js";
import { exampleState, inputCount, TENSOR_PARTS, withoutInput } from "./state.js";

const DTYPES = ["float32", "float16", "bfloat16", "float64", "int64", "int32", "int8", "uint8", "bool"];

/** `redraw(state, focused)` is called where a button changes which fields there are. */
export function drawForm(form, details, state, redraw) {
  const slots = slotsOf(details);
  const count = Math.max(inputCount(state), slots.filter((slot) => !(slot.variadic && slot.optional)).length);
  const addInput = () => {
    const grown = readForm(form);
    grown.set("inputs", count + 1);
    redraw(grown, `shape.${count}`);
  };
  // An input with a place of its own is only emptied, since those after it go by their places.
  const removeInput = (index) => {
    const hasOwnPlace = index < slots.length && !slots[index].variadic;
    const focused = hasOwnPlace || index < count - 1 ? index : index - 1;
    redraw(withoutInput(readForm(form), index, hasOwnPlace), focused < 0 ? "add" : `shape.${focused}`);
  };
  const hidden = { type: details.name, domain: details.domain, inputs: count };
  fill(
    form,
    Object.entries(hidden).map(([name, value]) => h("input", { type: "hidden", name, value })),
    heading(details, () => redraw(exampleState(details), "example")),
    (count > 0 || slots.length > 0) &&
      section(
        "Inputs",
        h(
          "div.tensor-fields.captions",
          { "aria-hidden": "true" },
          ["", "Shape", "Dtype", "Value"].map((text) => h("span", text)),
        ),
        Array.from({ length: count }, (_, index) => inputField(slots, index, state, removeInput)),
        slots.at(-1)?.variadic &&
          h("button.link.beneath", { type: "button", name: "add", onclick: addInput }, "Add an input"),
        h("p.beneath.muted", withCode("A dim is a number, name, formula or range: `224`, `N`, `2*S+1`, `1..8`.")),
        suggestions("dtypes", DTYPES),
      ),
    section("Parameters", paramFields(details, state)),
  );
}

/** A rule writes a list of at least one input as `first, *rest`. To a person, that is one list. */
function slotsOf({ inputs }) {
  const isOneList = inputs.length === 2 && inputs[0].name === "first" && inputs[1].variadic;
  return isOneList ? [{ name: "inputs", optional: false, variadic: true }] : inputs;
}

export const readForm = (form) =>
  new URLSearchParams([...new FormData(form)].map(([name, text]) => [name, text.trim()]).filter(([, text]) => text));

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

function inputField(slots, index, state, remove) {
  const slot = slots[index] ?? (slots.at(-1)?.variadic ? slots.at(-1) : { name: `input ${index}`, isSurplus: true });
  const label = slot.variadic ? `${slot.name}[${index - slots.length + 1}]` : slot.name;
  const isOptional = slot.optional && !slot.variadic;
  const unset = state.get(`value.${index}`) ? "as the value" : isOptional ? "optional" : "shape";
  const controls = TENSOR_PARTS.map((part) => {
    const name = `${part}.${index}`;
    // A narrow form has no captions, and shows the parts' names as placeholders.
    const extras = { placeholder: part === "shape" ? unset : part, list: part === "dtype" && "dtypes" };
    return h("input", { name, id: name, value: state.get(name), "aria-label": `${label} ${part}`, ...extras });
  });
  const title = `Remove ${label}`;
  return h(
    isOptional ? "div.field.tensor-fields.optional" : "div.field.tensor-fields",
    h("label", { for: `shape.${index}` }, label),
    controls,
    (slot.optional || slot.variadic || slot.isSurplus) &&
      h("button.quiet.remove", { type: "button", title, "aria-label": title, onclick: () => remove(index) }, "×"),
  );
}
