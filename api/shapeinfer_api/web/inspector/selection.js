// The panel about the selected tensor or module.
import { byId, fill, h, section } from "../dom.js";
import { Channel } from "../service.js";
import { explanationView } from "./explanation.js";
import { groupFacts, layerFacts } from "./facts.js";
import { drawNeighbourhood } from "./neighbourhood.js";

const BROWSING_PAUSE = 120;

const panel = byId("explanation");

export class Selection {
  /** A node of the outline. */
  node = null;
  #explaining = new Channel(panel);
  #shown = null;
  #cost = null;
  #selectRow;
  #selectLayer;

  constructor(selectRow, selectLayer) {
    this.#selectRow = selectRow;
    this.#selectLayer = selectLayer;
    new ResizeObserver(() => this.#drawNeighbourhood()).observe(byId("selected-title"));
  }

  clear() {
    this.#explaining.cancel();
    this.node = this.#shown = this.#cost = null;
  }

  /** `shown` has the `upload` and the `fields` that the node's shapes are for, and its `outline`. */
  show(node, shown) {
    if (shown !== this.#shown) this.#cost = null;
    [this.node, this.#shown] = [node, shown];
    this.#explaining.cancel();
    fill(byId("selected-kind"), node?.row ? "Layer" : node?.module ? "Module" : "Group");
    fill(byId("selected-name"), node?.row?.name ?? node?.module ?? node?.label);
    this.#drawNeighbourhood();
    this.#drawFacts();
    fill(panel);
    if (node?.row && !node.row.graph.isBody) this.#explain(node.row);
  }

  showCost(cost) {
    this.#cost = cost;
    if (!this.node?.row) this.#drawFacts();
  }

  #drawNeighbourhood() {
    const container = byId("neighbourhood");
    if (this.node?.row) drawNeighbourhood(container, this.node.row, this.#selectRow);
    else fill(container);
  }

  #drawFacts() {
    const { node } = this;
    if (!node || node.row) return fill(byId("facts"), node && layerFacts(node.row));
    // The cost has one entry for a module that several calls share.
    const isShared = [...this.#shown.outline.nodes.values()].some(
      (other) => other !== node && other.module === node.module,
    );
    const isSure = !isShared && !node.incomplete.size;
    fill(byId("facts"), groupFacts(node, isSure && this.#cost?.modules.find(({ name }) => name === node.module)));
  }

  #explain(row) {
    const { upload, fields } = this.#shown;
    const ask = () =>
      this.#explaining.run({
        delay: BROWSING_PAUSE,
        ask: (signal) => upload.ask("explain", { ...fields, tensor: row.name }, signal),
        show: (answer) => fill(panel, explanationView(answer, this.#selectLayer)),
        refused: (error) => fill(panel, section("Dims", h("p.muted", error.message))),
      });
    fill(
      panel,
      section("Dims", upload.isLarge ? h("button", { onclick: ask }, "Explain them") : h("p.muted", "Tracing…")),
    );
    if (!upload.isLarge) ask();
  }
}
