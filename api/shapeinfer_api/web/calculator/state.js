// A layer as flat texts (`shape.0`, `dtype.0`, `value.0`, `p.kernel`), and the request that they stand for.
import { jsonOr, parseTensor, tensorTexts } from "../notation.js";

export const PARAM = "p.";
export const TENSOR_PARTS = ["shape", "dtype", "value"];
const MOST_INPUTS = 500;

/** An address with only a type asks for its example. A filled one always has the number of `inputs`. */
export const isFilled = (state) => [...state.keys()].some((key) => !["type", "domain", "version"].includes(key));

export function inputCount(state) {
  const indices = [...state.keys()].map((key) => Number(/^(?:shape|dtype|value)\.(\d+)$/.exec(key)?.[1] ?? -1));
  return Math.min(Math.max(Number.parseInt(state.get("inputs")) || 0, Math.max(...indices) + 1), MOST_INPUTS);
}

/** The state without an input. Unless it `keepsPlace`, those after it move up. */
export function withoutInput(state, index, keepsPlace) {
  const rest = new URLSearchParams();
  for (const [key, text] of state) {
    const [, part, place] = /^(shape|dtype|value)\.(\d+)$/.exec(key) ?? [];
    if (!part || place < index) rest.set(key, text);
    else if (place > index) rest.set(`${part}.${keepsPlace ? place : place - 1}`, text);
  }
  if (!keepsPlace) rest.set("inputs", inputCount(state) - 1);
  return rest;
}

export const paramNames = (state) =>
  [...state.keys()].filter((key) => key.startsWith(PARAM)).map((key) => key.slice(PARAM.length));

/** The alternatives of a parameter's schema, without null. */
export function variantsOf(details, name) {
  const { properties = {}, $defs = {} } = details.params;
  const expand = (schema) => {
    const target = schema.$ref ? ($defs[schema.$ref.split("/").at(-1)] ?? {}) : schema;
    return target.anyOf?.flatMap(expand) ?? [target];
  };
  return expand(Object.hasOwn(properties, name) ? properties[name] : {}).filter(({ type }) => type !== "null");
}

export function paramText(value) {
  if (typeof value === "string") return value;
  const isNumbers = Array.isArray(value) && value.length > 1 && value.every((item) => typeof item === "number");
  return isNumbers ? value.join(", ") : JSON.stringify(value);
}

/** What is no JSON goes as text: the service reads IR's spellings, and words its own errors. */
function parseParam(text, variants) {
  const isWord = variants.some((variant) => variant.enum?.includes(text));
  if ((text === "null" || text === "None") && !isWord) return null;
  if (variants.every(({ type }) => type === "string")) return text;
  const listed = jsonOr(`[${text}]`, text);
  const isLone = Array.isArray(listed) && listed.length === 1;
  return isLone && (Array.isArray(listed[0]) || variants.some(({ type }) => type !== "array")) ? listed[0] : listed;
}

export function exampleState(details) {
  const { inputs = [], params, num_outputs } = details.example ?? {};
  const state = new URLSearchParams({ inputs: inputs.length, num_outputs: num_outputs ?? "" });
  inputs.forEach((tensor, index) => {
    for (const [part, text] of Object.entries(tensorTexts(tensor))) state.set(`${part}.${index}`, text);
    // A vector's value gives its shape, which would only stand in the way of typing a longer one.
    if (tensor?.shape?.length === 1 && tensor.value?.length > 1) state.delete(`shape.${index}`);
  });
  for (const [name, value] of Object.entries(params ?? {})) state.set(PARAM + name, paramText(value));
  return state;
}

export function requestOf(details, state) {
  const inputs = Array.from({ length: inputCount(state) }, (_, index) =>
    parseTensor(Object.fromEntries(TENSOR_PARTS.map((part) => [part, state.get(`${part}.${index}`) ?? ""]))),
  );
  while (inputs.at(-1) === null) inputs.pop();
  const params = paramNames(state).map((name) => [
    name,
    parseParam(state.get(PARAM + name), variantsOf(details, name)),
  ]);
  const request = { type: details.name };
  if (details.domain !== "ie") request.domain = details.domain;
  if (details.since !== details.versions.at(-1)) request.version = details.since;
  if (state.has("num_outputs")) request.num_outputs = jsonOr(state.get("num_outputs"), state.get("num_outputs"));
  if (params.length) request.params = Object.fromEntries(params);
  return { ...request, inputs };
}
