// The form for a pasted call. A call has no inputs, so some are found that suit it.
import { Refusal } from "../service.js";
import { inferLayer } from "./requests.js";
import { exampleState, PARAM, paramText, requestOf } from "./state.js";

const MOST_CHANGES = 4;
const isInputKey = (key) => /^(inputs$|(shape|dtype|value)\.)/.test(key);

/** `current` is the form as it stands. Its inputs stay where they suit the call, and else the example's are used. */
export async function stateForCall(details, given, current, signal) {
  const withInputs = (source) =>
    new URLSearchParams([
      ["type", details.name],
      ["domain", details.domain],
      ...[...source].filter(([key, text]) => text && isInputKey(key)),
      ...Object.entries(given).map(([name, value]) => [PARAM + name, paramText(value)]),
    ]);
  const example = withInputs(exampleState(details));
  // Another framework has its channels elsewhere, so its shapes may work and still mean something else.
  if (current?.get("domain") === details.domain) {
    const changes = current.get("type") === details.name ? MOST_CHANGES : 0;
    const kept = await fitted(details, withInputs(current), changes, signal);
    if (kept) return kept;
  }
  return (await fitted(details, example, MOST_CHANGES, signal)) ?? example;
}

/** The state, with the sizes that errors ask for in place of those that they found. Null where that doesn't do. */
async function fitted(details, state, changes, signal) {
  try {
    await inferLayer(requestOf(details, state), signal);
    return state;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    const mended = changes > 0 && error.code === "shape_mismatch" && withExpectedSizes(state, error);
    return mended ? fitted(details, mended, changes - 1, signal) : null;
  }
}

function withExpectedSizes(state, { field, expected, found }) {
  const key = `shape.${/^inputs\.(\d+)$/.exec(field)?.[1] ?? 0}`;
  const dims = (state.get(key) ?? "").split(/\s*,\s*/);
  const [wanted, had] = [expected, found].map((sizes) => String(sizes).match(/\d+/g) ?? []);
  // Of equal sizes the last is likeliest to be meant, since the batch comes first.
  const start = dims.findLastIndex((_, axis) => had.every((size, offset) => dims[axis + offset] === size));
  if (start < 0 || !had.length || !wanted.length) return null;
  const mended = new URLSearchParams(state);
  mended.set(key, dims.toSpliced(start, had.length, ...wanted).join(", "));
  return mended;
}
