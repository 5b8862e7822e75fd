// An error in the form's terms: the control at fault, its label, and a message that calls the inputs as the form does.
import { PARAM } from "./state.js";

export function faultIn(form, error) {
  const control = controlFor(form, error);
  const typeName = `${form.elements.namedItem("type").value}: `;
  let message = error.message.startsWith(typeName) ? error.message.slice(typeName.length) : error.message;
  if (!control) return { message };
  const [, part, index] = /^(shape|dtype|value)\.(\d+)$/.exec(control.name) ?? [];
  const label = labelOf(control);
  // A message may count only among the inputs of a list. Its first number then isn't the field's.
  if (part && /\binput (\d+)/.exec(message)?.[1] === index) {
    const named = (text, number) => labelOf(form.elements.namedItem(`shape.${number}`)) ?? text;
    message = message.replace(/^input \d+: /, "").replace(/\binput (\d+)(?: \(\w+\))?/g, named);
  }
  message = message.replace(`parameter '${label}': `, "");
  return { control, label: part && part !== "shape" ? `${label} ${part}` : label, message };
}

const labelOf = (control) => control?.closest(".field").querySelector("label").textContent;

/** The control for an error's `field`, such as `params.kernel` or `inputs.0`. */
function controlFor(form, { field = "", part }) {
  const [group, name] = field.split(/\.(.*)/s);
  const named = (key) => (form.elements.namedItem(key)?.closest(".field") ? form.elements.namedItem(key) : null);
  if (group !== "inputs") return named(group === "params" ? PARAM + name : group);
  // An empty shape follows the value.
  const followsValue = !named(`shape.${name}`)?.value.trim() && named(`value.${name}`)?.value.trim();
  return named(`${part ?? (followsValue ? "value" : "shape")}.${name}`);
}
