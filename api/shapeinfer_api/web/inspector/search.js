// Finding tensors by words and by shapes.
import { searchWords, shapeText } from "../notation.js";

// In brackets, which may still be open; or numbers with an x between them; or anything with commas.
const SHAPE = /\[[^\]]*\]?|(?<!\S)\d+(?:[x×]\d+)+(?!\S)|[^\s,]+(?:\s*,\s*[^\s,]*)+/g;

/** A shape's text with a comma on both sides of each dim, so that 21 is never found in 210. */
const delimited = (text) => text.replace(/\s/g, "").replace("[", "[,").replace("]", ",]");

function pattern(typed) {
  const text = typed.replace(/^\(([^()]*)\)$/, "[$1]").replace(/(?<=\d)[x×](?=\d)/g, ",");
  return delimited(text.startsWith("[") ? text : `,${text.replace(/,\s*$/, "")},`);
}

/** The test for a row, or null where nothing is asked. Every shape and every word must be found. */
export function matcher(typed) {
  const text = typed.toLowerCase();
  const shapes = (text.match(SHAPE) ?? []).map((shape) => [shape, pattern(shape)]);
  const words = searchWords(text.replace(SHAPE, " "));
  if (!shapes.length && !words.length) return null;
  return (row) => {
    const { name, layer, tensor, isOutput } = row;
    const parts = () => [
      name,
      layer.name,
      layer.module,
      layer.type,
      shapeText(tensor),
      tensor.dtype,
      isOutput ? "output" : "",
    ];
    const all = (row.searchedText ??= parts().join(" ").toLowerCase());
    const own = (row.searchedShape ??= delimited(shapeText(tensor).toLowerCase()));
    // A name may look like a shape, as conv3x3 or x[0] does.
    const hasShape = ([written, wanted]) => own.includes(wanted) || name.toLowerCase().includes(written);
    return shapes.every(hasShape) && words.every((word) => all.includes(word));
  };
}
