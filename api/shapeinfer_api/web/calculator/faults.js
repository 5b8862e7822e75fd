// An error in the form's terms: the control at fault, its label, and a message that calls the inputs as the form does.
import { PARAM } from "./state.js";

/**
 * The error's `field` and `part` decide the control. Its message is only reworded, and stays where nothing matches.
 * `afterLabel` is the message as it continues a line that begins with the label.
 */
export function faultIn(form, error) {
  const control = controlFor(form, error);
  const typeName = form.elements.namedItem("type").value;
  let message = withoutPrefix(error.message, `${typeName}: `);
  if (!control) return { message };
  const [, part, index] = /^(shape|dtype|value)\.(\d+)$/.exec(control.name) ?? [];
  const name = labelOf(control);
  const label = part && part !== "shape" ? `${name} ${part}` : name;
  if (part) message = withInputLabels(form, message, index);
  message = message.replace(`parameter '${name}': `, "");
  const afterLabel = message.startsWith(`${label} `) ? withoutPrefix(message, label) : `: ${message}`;
  return { control, label, message, afterLabel };
}

/** The message with the form's labels in place of "input 0" and the like. `index` is that of the input at fault. */
function withInputLabels(form, message, index) {
  // A message may count only among the inputs of a list. Its numbers then aren't the form's.
  const firstNumber = /\binput (\d+)/.exec(message)?.[1];
  if (firstNumber !== index) return message;
  const labelled = (text, number) => labelOf(form.elements.namedItem(`shape.${number}`)) ?? text;
  return withoutPrefix(message, `input ${index}: `).replace(/\binput (\d+)(?: \(\w+\))?/g, labelled);
}

const withoutPrefix = (text, prefix) => (text.startsWith(prefix) ? text.slice(prefix.length) : text);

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
