// Taking a form to another opset of its type.
import { parseTensor } from "../notation.js";
import { exampleState, inputCount, PARAM, paramNames, requestOf, TENSOR_PARTS } from "./state.js";

/** Nothing typed is lost. What is an attribute in one opset and an input in the other, as `axes` is, moves over. */
export function carriedOver(state, old, next) {
  if (isExample(state, old) && next.example) return exampleState(next);
  const carried = new URLSearchParams({ num_outputs: state.get("num_outputs") ?? "" });
  const isParam = (name) => Object.hasOwn(next.params.properties ?? {}, name);
  const placeOf = (name) => next.inputs.findIndex((slot) => slot.name === name && !slot.variadic);
  const taken = new Set();
  for (const name of paramNames(state)) {
    const place = isParam(name) ? -1 : placeOf(name);
    carried.set(place < 0 ? PARAM + name : `value.${place}`, state.get(PARAM + name));
    taken.add(place);
  }
  const unplaced = [];
  const put = (texts, place) => {
    for (const [part, text] of Object.entries(texts)) carried.set(`${part}.${place}`, text);
    taken.add(place);
  };
  for (let index = 0; index < inputCount(state); index++) {
    const texts = Object.fromEntries(TENSOR_PARTS.map((part) => [part, state.get(`${part}.${index}`) ?? ""]));
    const name = old.inputs[index]?.name;
    const place = placeOf(name);
    if (parseTensor(texts) === null) continue;
    if (place >= 0 && !taken.has(place)) put(texts, place);
    else if (texts.value && isParam(name) && !carried.has(PARAM + name)) carried.set(PARAM + name, texts.value);
    else unplaced.push([texts, index]);
  }
  // An input of another name keeps its place where that is free. Otherwise it goes last, to be moved or removed.
  for (const [texts, index] of unplaced) {
    put(texts, taken.has(index) ? Math.max(next.inputs.length, Math.max(...taken) + 1) : index);
  }
  return carried;
}

function isExample(state, details) {
  const example = new URLSearchParams([...exampleState(details)].filter(([, text]) => text));
  const [typed, offered] = [state, example].map((texts) => {
    const sorted = new URLSearchParams(texts);
    sorted.sort();
    return JSON.stringify(requestOf(details, sorted));
  });
  return typed === offered;
}
