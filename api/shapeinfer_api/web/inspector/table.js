// The table of modules and tensors. Only the lines in sight exist, so its cost doesn't grow with the model.
import { byId, fill, h } from "../dom.js";
import { Columns, ROW_HEIGHT } from "./columns.js";
import { lineView, shapeOf } from "./line.js";
import { matcher } from "./search.js";

const SPARE = 200; // pixels that are drawn above and below the view

const [grid, body, search] = ["tensor-table", "tensor-rows", "tensor-search"].map(byId);

export class TensorTable {
  #network = null;
  #outline = null;
  #open = null; // the keys of the nodes that are unfolded
  #isFlat = false;
  #lines = [];
  #columns = null;
  #tops = [0]; // of each line, and then the end of the last
  #width = 0;
  #selected = null;
  #drawn = new Map(); // by index among the lines
  #onSelect;

  /** `onSelect` gets a node of the outline. */
  constructor(onSelect) {
    this.#onSelect = onSelect;
    grid.addEventListener("scroll", () => this.#draw());
    new ResizeObserver(() => (grid.clientWidth === this.#width ? this.#draw() : this.#measure())).observe(grid);
    grid.addEventListener("keydown", (event) => this.#onKey(event));
    search.addEventListener("input", () => {
      grid.scrollTop = 0;
      this.#list();
      if (!this.#isFlat && this.#selected) this.reveal(this.#selected);
    });
    search.addEventListener("keydown", (event) => {
      if (!["ArrowDown", "Enter"].includes(event.key) || !this.#lines.length) return;
      event.preventDefault();
      grid.focus();
      onSelect(this.#lines[0]);
    });
    byId("overview").addEventListener("click", () => {
      this.reset();
      this.show(this.#network, this.#outline);
    });
  }

  reset() {
    search.value = "";
    grid.scrollTop = 0;
    this.#open = null;
  }

  show(network, outline) {
    [this.#network, this.#outline] = [network, outline];
    this.#open ??= outline.overview();
    byId("overview").hidden = outline.root.children.every(({ children, isMinor }) => isMinor || !children.length);
    this.#list();
  }

  mark(node) {
    this.#selected = node;
    this.#draw();
  }

  /** Unfolds what is around a node, and scrolls to it. */
  reveal(node) {
    if (!this.#isFlat && !this.#lines.includes(node)) {
      for (let around = node.parent; around; around = around.parent) this.#open.add(around.key);
      this.#list();
    }
    const index = this.#lines.indexOf(node);
    if (index < 0) return;
    // The heading covers one row's height. A line that is far away comes to the middle, with its neighbours.
    const [top, bottom] = [this.#tops[index], this.#tops[index + 1]];
    const nearest = Math.min(top, Math.max(grid.scrollTop, bottom + ROW_HEIGHT - grid.clientHeight));
    const isFar = Math.abs(nearest - grid.scrollTop) > bottom - top + ROW_HEIGHT;
    grid.scrollTop = isFar ? this.#tops[this.#indexAt(top - grid.clientHeight / 2)] : nearest;
    this.#draw();
  }

  #toggle(node) {
    if (this.#isFlat || !node.children.length) return;
    if (!this.#open.delete(node.key)) this.#open.add(node.key);
    this.#list();
  }

  #list() {
    const { rows } = this.#network;
    const matches = matcher(search.value);
    this.#isFlat = Boolean(matches);
    // Constants come last: they are seldom what one looks for.
    const found = matches && rows.filter(matches).sort((a, b) => a.isConstant - b.isConstant);
    this.#lines = found ? found.map((row) => this.#outline.nodeOf(row)) : this.#outline.lines(this.#open);
    fill(byId("tensor-count"), found && `${found.length.toLocaleString("en")} of `, rows.length.toLocaleString("en"));
    grid.setAttribute("aria-rowcount", this.#lines.length + 1);
    this.#measure();
  }

  #measure() {
    if (!this.#outline) return;
    this.#width = grid.clientWidth;
    const shapes = this.#lines.map(shapeOf);
    const ruler = byId("ruler");
    const character = ruler.getBoundingClientRect().width / ruler.textContent.length || 1; // 0 while hidden
    const columns = new Columns(this.#width, shapes, character);
    this.#columns = columns;
    grid.style.setProperty("--columns", columns.template);
    grid.classList.toggle("stacked", columns.isStacked);
    grid.classList.toggle("with-dtype", columns.hasDtype);
    this.#tops = [0];
    for (const shape of shapes) this.#tops.push(this.#tops.at(-1) + columns.heightOf(shape));
    body.style.height = shapes.length ? `${this.#tops.at(-1)}px` : "";
    this.#drawn.clear();
    fill(body, !shapes.length && h("p.empty", "No tensor matches."));
    this.#draw();
  }

  /** The line at a height, or the nearest. */
  #indexAt(y) {
    return Math.max(
      0,
      Math.min(
        this.#tops.findLastIndex((top) => top <= y),
        this.#lines.length - 1,
      ),
    );
  }

  #draw() {
    const first = this.#indexAt(grid.scrollTop - SPARE);
    const end = Math.min(this.#lines.length, this.#indexAt(grid.scrollTop + grid.clientHeight + SPARE) + 1);
    for (const [index, element] of this.#drawn) {
      if (index >= first && index < end) continue;
      element.remove();
      this.#drawn.delete(index);
    }
    grid.removeAttribute("aria-activedescendant");
    // From the last, so that each new line goes before its successor and the document keeps the order.
    for (let index = end - 1; index >= first; index--) {
      if (!this.#drawn.has(index))
        this.#drawn.set(index, body.insertBefore(this.#lineView(index), this.#drawn.get(index + 1) ?? null));
      const [element, isSelected] = [this.#drawn.get(index), this.#lines[index] === this.#selected];
      element.setAttribute("aria-selected", isSelected);
      if (isSelected) grid.setAttribute("aria-activedescendant", element.id);
    }
  }

  #lineView(index) {
    const node = this.#lines[index];
    const element = lineView(node, this.#columns, { isFlat: this.#isFlat, isOpen: this.#open.has(node.key) });
    element.id = `tensor-${index}`;
    element.setAttribute("aria-rowindex", index + 2);
    element.style.top = `${this.#tops[index]}px`;
    element.style.height = `${this.#tops[index + 1] - this.#tops[index]}px`;
    element.addEventListener("click", () => {
      this.#toggle(node);
      this.#onSelect(node);
    });
    return element;
  }

  #onKey(event) {
    const node = this.#selected;
    const index = this.#lines.indexOf(node);
    const folds = index >= 0 && !this.#isFlat && node.children.length > 0;
    const isOpen = folds && this.#open.has(node.key);
    const page = Math.floor(grid.clientHeight / ROW_HEIGHT) - 2;
    const goTo = (place) => this.#onSelect(this.#lines[Math.max(0, Math.min(place, this.#lines.length - 1))]);
    const action = {
      ArrowDown: () => goTo(index + 1),
      ArrowUp: () => goTo(index - 1),
      PageDown: () => goTo(index + page),
      PageUp: () => goTo(index - page),
      Home: () => goTo(0),
      End: () => goTo(Infinity),
      Enter: () => folds && this.#toggle(node),
      ArrowRight: () => (isOpen ? goTo(index + 1) : folds && this.#toggle(node)),
      ArrowLeft: () => (isOpen ? this.#toggle(node) : !this.#isFlat && node?.depth > 0 && this.#onSelect(node.parent)),
    }[event.key];
    if (!action || event.altKey || !this.#lines.length) return;
    event.preventDefault();
    action();
  }
}
