// Values as people type and read them.

const JSON_TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;
const UNKNOWN_RANK = "...";

/** Integers that a double would round become strings, which the service takes wherever it takes a number. */
export function parseJson(text) {
  if (!/\d{16}/.test(text)) return JSON.parse(text);
  const tooLong = (token) => /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token));
  return JSON.parse(text.replace(JSON_TOKEN, (token) => (tooLong(token) ? `"${token}"` : token)));
}

export function jsonOr(text, otherwise) {
  try {
    return parseJson(text);
  } catch {
    return otherwise;
  }
}

/** Whether a dim is a number. Huge ones are strings of digits. */
export const isKnown = (dim) => /^\d+$/.test(dim);

/** A plain list is split here, so that a copied request reads well. Any other spelling is left to the service. */
function parseList(text) {
  const inner = text.replace(/^\[(.*)\]$/, "$1").trim();
  if (!inner) return [];
  const hasOtherSyntax = /[[\](){}'"]|,$/.test(inner);
  const isList = inner.includes(",") || /^(-?[\d.]+|[A-Z]+)$/.test(inner); // 1x3x8 is no single item
  if (hasOtherSyntax || !isList) return text;
  return inner.split(",").map((item) => jsonOr(item, item.trim()));
}

/** A request's tensor, from the texts of its fields; null where all are empty. */
export function parseTensor({ shape = "", dtype = "", value = "" }) {
  [shape, dtype, value] = [shape.trim(), dtype.trim(), value.trim()];
  const whole = shape.startsWith("{") && jsonOr(shape, null);
  const tensor = whole || {};
  if (shape && !whole) tensor.shape = shape === UNKNOWN_RANK ? null : parseList(shape);
  if (dtype) tensor.dtype = dtype;
  if (value) tensor.value = parseList(value);
  const count = Object.keys(tensor).length;
  if (count === 0) return null;
  return count === 1 && tensor.shape ? tensor.shape : tensor;
}

const listText = (items) => (items.length ? items.map((item) => item ?? "?").join(", ") : "[]");

/** The inverse of `parseTensor`. */
export function tensorTexts(tensor) {
  if (tensor === null) return { shape: "", dtype: "", value: "" };
  if (tensor.constructor !== Object) return tensorTexts({ shape: tensor });
  if (tensor.items) return { shape: JSON.stringify(tensor), dtype: "", value: "" };
  const text = (given) => (Array.isArray(given) ? listText(given) : String(given ?? ""));
  return {
    shape: tensor.shape === null ? UNKNOWN_RANK : text(tensor.shape),
    dtype: tensor.dtype ?? "",
    value: text(tensor.value),
  };
}

export function shapeText({ shape, dtype, items }) {
  if (shape) return `[${shape.join(", ")}]`;
  if (Array.isArray(items)) return `${dtype} of ${items.map(shapeText).join(", ") || "nothing"}`;
  return ["sequence", "optional", "map"].includes(dtype) ? dtype : "unknown";
}

/** A tensor's bytes, or null where its shape or the width of its dtype isn't a number. */
export function byteCount({ shape, dtype }) {
  const bits = dtype === "bool" ? 8 : /\d+/.exec(dtype ?? "")?.[0];
  return bits && shape?.every(isKnown) ? Math.ceil(shape.reduce((count, dim) => count * dim, bits) / 8) : null;
}

export function byteText(bytes) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB"];
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), units.length - 1);
  return power ? `${(bytes / 1024 ** power).toFixed(1)} ${units[power]}` : `${bytes} B`;
}

/** 25,557,032 is 25.6M. */
export function rounded(count, gap = "") {
  const units = ["", "K", "M", "G", "T", "P", "E"];
  const near = Number(count.toPrecision(3)); // rounded first, so that 999,999 is 1M and not 1000K
  const power = Math.min(Math.floor(Math.log10(Math.max(near, 1)) / 3), units.length - 1);
  return `${Number((near / 1000 ** power).toPrecision(3))}${gap}${units[power]}`;
}

/** A name cut to a length. It keeps its end, where the names in one model tend to differ. */
export const endOf = (name, length) => (name.length > length ? `…${name.slice(1 - length)}` : name);

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** The words of a search, all of which must be found. */
export const searchWords = (text) => text.toLowerCase().split(/\s+/).filter(Boolean);
