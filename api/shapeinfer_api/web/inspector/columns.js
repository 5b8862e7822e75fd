// The table's measures. Shapes are never cut: other columns give way, and then a shape takes more lines.

export const ROW_HEIGHT = 26; // these three are as in table.css
const LINE_HEIGHT = 18;
const [MARGINS, GAP] = [24, 10];
const [LEAST_NAME, ROOMY_NAME, FIGURE, DTYPE] = [150, 220, 52, 58];
const STACKED_BELOW = 480;
const INDENT = 12;
const MOST_INDENTS = 6;

export const indentOf = (depth) => Math.min(depth, MOST_INDENTS) * INDENT;

/** A shape in lines of `room` characters. It breaks after a dim where it can, else at a space, else anywhere. */
export function wrap(text, room) {
  const lines = [];
  while (text.length > room) {
    const head = text.slice(0, room + 1);
    const end = [head.lastIndexOf(", ") + 1, head.lastIndexOf(" ")].find((at) => at > 0) ?? room;
    lines.push(text.slice(0, end));
    text = text.slice(end).trimStart();
  }
  return [...lines, text];
}

export class Columns {
  #room; // for a shape, in characters

  /** `shapes` are the texts that must fit, and `character` is the width of one in their font. */
  constructor(width, shapes, character) {
    const figures = `${FIGURE}px ${FIGURE}px`;
    const shared = width - MARGINS - 2 * (FIGURE + GAP) - GAP; // by the name and the shape
    this.isStacked = width < STACKED_BELOW; // then the shape goes beneath the name
    const most = this.isStacked ? width - MARGINS - indentOf(MOST_INDENTS) : shared - LEAST_NAME;
    this.#room = Math.max(8, Math.floor(most / character));
    const lines = [...new Set(shapes)].flatMap((text) => this.wrap(text));
    const longest = lines.reduce((count, { length }) => Math.max(count, length), 0);
    const shape = Math.ceil(Math.max(longest * character + 1, shared / 3));
    this.hasDtype = !this.isStacked && shared - shape - DTYPE - GAP >= ROOMY_NAME;
    const middle = this.isStacked ? "" : `${shape}px ${this.hasDtype ? `${DTYPE}px` : ""}`;
    this.template = `minmax(0, 1fr) ${middle} ${figures}`;
  }

  wrap(text) {
    return wrap(text, this.#room);
  }

  heightOf(text) {
    if (!text) return ROW_HEIGHT;
    return ROW_HEIGHT + (this.wrap(text).length - (this.isStacked ? 0 : 1)) * LINE_HEIGHT;
  }
}
