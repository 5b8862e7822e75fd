// The table of tensors. Only the rows in sight exist, so its cost doesn't grow with the model.
import { byId, fill, h } from "../dom.js";
import { shapeView } from "../findings.js";
import { byteCount, byteText, searchWords, shapeText } from "../notation.js";

const ROW_HEIGHT = 26; // as in inspector.css
const SPARE_ROWS = 8;

const [grid, body, search] = ["tensor-table", "tensor-rows", "tensor-search"].map(byId);

export class TensorTable {
  #network = null;
  #matches = [];
  #selected = null;
  #drawn = new Map(); // by index among the matches
  #onSelect;

  constructor(onSelect) {
    this.#onSelect = onSelect;
    grid.addEventListener("scroll", () => this.#draw());
    new ResizeObserver(() => this.#draw()).observe(grid);
    grid.addEventListener("keydown", (event) => this.#move(event));
    search.addEventListener("input", () => {
      grid.scrollTop = 0;
      this.#filter();
    });
    search.addEventListener("keydown", (event) => {
      if (!["ArrowDown", "Enter"].includes(event.key) || !this.#matches.length) return;
      event.preventDefault();
      grid.focus();
      onSelect(this.#matches[0]);
    });
  }

  reset() {
    search.value = "";
    grid.scrollTop = 0;
  }

  show(network) {
    this.#network = network;
    // Names and shapes share their room by their lengths.
    const share = (textOf) =>
      `${Math.min(
        network.ordered.reduce((most, row) => Math.max(most, textOf(row).length), 14),
        48,
      )}fr`;
    grid.style.setProperty(
      "--names",
      share(({ name }) => name),
    );
    grid.style.setProperty(
      "--shapes",
      share(({ tensor }) => shapeText(tensor)),
    );
    this.#filter();
  }

  select(row) {
    this.#selected = row;
    const top = this.#matches.indexOf(row) * ROW_HEIGHT;
    if (top >= 0) {
      // The heading covers one row's height. A row that is far away comes to the middle, with its neighbours.
      const nearest = Math.min(top, Math.max(grid.scrollTop, top + 2 * ROW_HEIGHT - grid.clientHeight));
      const isFar = Math.abs(nearest - grid.scrollTop) > 2 * ROW_HEIGHT;
      grid.scrollTop = isFar ? top - Math.floor(grid.clientHeight / 2 / ROW_HEIGHT) * ROW_HEIGHT : nearest;
    }
    this.#draw();
  }

  #filter() {
    const all = this.#network.ordered;
    const words = searchWords(search.value);
    const textOf = (row) =>
      (row.searched ??= [row.name, row.layer.name, row.layer.type, shapeText(row.tensor), row.tensor.dtype]
        .join(" ")
        .toLowerCase());
    this.#matches = all.filter((row) => words.every((word) => textOf(row).includes(word)));
    const { length } = this.#matches;
    fill(
      byId("tensor-count"),
      words.length > 0 && `${length.toLocaleString("en")} of `,
      all.length.toLocaleString("en"),
    );
    grid.setAttribute("aria-rowcount", length + 1);
    body.style.height = length ? `${length * ROW_HEIGHT}px` : "";
    this.#drawn.clear();
    fill(body, !length && h("p.empty", "No tensor matches."));
    this.#draw();
  }

  #draw() {
    const first = Math.max(0, Math.floor(grid.scrollTop / ROW_HEIGHT) - SPARE_ROWS);
    const end = Math.min(this.#matches.length, first + Math.ceil(grid.clientHeight / ROW_HEIGHT) + 2 * SPARE_ROWS);
    for (const [index, element] of this.#drawn) {
      if (index >= first && index < end) continue;
      element.remove();
      this.#drawn.delete(index);
    }
    grid.removeAttribute("aria-activedescendant");
    // From the last, so that each new row goes before its successor and the document keeps the order.
    for (let index = end - 1; index >= first; index--) {
      if (!this.#drawn.has(index))
        this.#drawn.set(index, body.insertBefore(this.#rowView(index), this.#drawn.get(index + 1) ?? null));
      const [element, isSelected] = [this.#drawn.get(index), this.#matches[index] === this.#selected];
      element.setAttribute("aria-selected", isSelected);
      if (isSelected) grid.setAttribute("aria-activedescendant", element.id);
    }
  }

  #rowView(index) {
    const row = this.#matches[index];
    const { name, layer, tensor } = row;
    const bytes = byteCount(tensor);
    const cell = (content, title) => h("span", { role: "gridcell", title }, content);
    const element = h(
      "div.row",
      { id: `tensor-${index}`, role: "row", "aria-rowindex": index + 2, onclick: () => this.#onSelect(row) },
      cell(h("bdi", name), name),
      cell(layer.type, layer.type),
      cell(this.#network.failed.has(layer.name) && !tensor.shape ? "fails" : shapeView(tensor), shapeText(tensor)),
      cell(tensor.dtype),
      cell(bytes !== null && byteText(bytes)),
    );
    element.classList.toggle("constant", row.isConstant);
    element.classList.toggle("failed", this.#network.failed.has(layer.name));
    element.style.top = `${index * ROW_HEIGHT}px`;
    return element;
  }

  #move(event) {
    const page = Math.floor(grid.clientHeight / ROW_HEIGHT) - 2;
    const step = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page, Home: -Infinity, End: Infinity }[
      event.key
    ];
    if (!step || !this.#matches.length) return;
    event.preventDefault();
    const index = this.#matches.indexOf(this.#selected) + step;
    this.#onSelect(this.#matches[Math.max(0, Math.min(index, this.#matches.length - 1))]);
  }
}
