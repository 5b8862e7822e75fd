// The bytes of activations that are alive during each layer, in the order of inference.
import { fill, h, svg } from "../dom.js";
import { layerLink } from "../findings.js";
import { byteText, isKnown } from "../notation.js";

const HEIGHT = 64;
const TOP = 6;
const GUTTER = 62; // for the scale
const BAR_PITCH = 4; // with less room than this for each layer, bars touch

export class Plot {
  #panel;
  #selectLayer;
  #canvas = h("div.plot");
  #caption = h("span.muted");
  #points = [];
  #marked = -1;

  constructor(panel, selectLayer) {
    this.#panel = panel;
    this.#selectLayer = selectLayer;
    new ResizeObserver(() => this.#draw()).observe(this.#canvas);
  }

  show({ summary, inputs }, network) {
    const isSymbolic = Object.values(inputs).some(({ shape }) => shape && !shape.every(isKnown));
    const peak = Number(summary.peak_activation_bytes);
    // A layer that reads only weights holds no activation, and exporters put hundreds of those first.
    const isActive = ([layer]) => !network.main.tensorOf(layer)?.isConstant;
    const along = isSymbolic || !peak ? [] : summary.activation_bytes.filter(isActive);
    this.#points = along.map(([layer, bytes]) => [layer, Number(bytes)]);
    this.#panel.hidden = !along.length;
    if (!along.length) return fill(this.#panel);
    const figure = h(
      "span.peak",
      summary.complete ? "Peak " : "Peak at least ",
      h("strong", byteText(peak)),
      " at ",
      layerLink(summary.peak_layer, this.#selectLayer),
    );
    const note = h("span.muted", summary.complete ? "layers, in order →" : "unknown sizes not counted");
    fill(
      this.#panel,
      h("header", h("h2", "Activation memory"), figure),
      this.#canvas,
      h("footer", this.#caption, note),
    );
  }

  mark(layer) {
    this.#marked = this.#points.findIndex(([name]) => name === layer);
    this.#draw();
  }

  #describe(index) {
    const [layer, bytes] = this.#points[index] ?? [];
    fill(this.#caption, index >= 0 && [byteText(bytes), " during ", h("code", layer)]);
  }

  #draw() {
    const points = this.#points;
    const width = this.#canvas.clientWidth - GUTTER;
    if (!points.length || width <= 0) return;
    // Where layers outnumber pixels, each bar stands for the highest of its layers, so that no peak is lost.
    const count = Math.min(points.length, width);
    const barOf = (index) => Math.floor((index * count) / points.length);
    const bars = [];
    points.forEach(([, bytes], index) => {
      const highest = bars[barOf(index)];
      if (highest === undefined || bytes > points[highest][1]) bars[barOf(index)] = index;
    });
    const peak = Math.max(...bars.map((index) => points[index][1]));
    const pitch = width / count;
    const barWidth = pitch < BAR_PITCH ? pitch : pitch - Math.min(pitch / 4, 3);
    const yOf = (bytes) => HEIGHT - (bytes / peak) * (HEIGHT - TOP);
    const outline = (index, least = 0) =>
      `M${GUTTER + barOf(index) * pitch} ${HEIGHT}V${Math.min(yOf(points[index][1]), HEIGHT - 1)}h${Math.max(barWidth, least)}V${HEIGHT}z`;
    const level = (bytes) => [
      svg("path.level", { d: `M${GUTTER} ${Math.round(yOf(bytes)) + 0.5}h${width}` }),
      svg("text", { x: GUTTER - 8, y: yOf(bytes) + 4 }, byteText(Math.round(bytes))),
    ];
    const hovered = svg("path.hovered");
    const under = ({ clientX }) => {
      const x = clientX - this.#canvas.getBoundingClientRect().left - GUTTER;
      return bars[Math.max(0, Math.min(Math.floor(x / pitch), count - 1))];
    };
    const attributes = {
      width: width + GUTTER,
      height: HEIGHT + 6,
      role: "img",
      "aria-label": `Activation bytes along ${points.length} layers, at most ${byteText(peak)}`,
      onclick: (event) => this.#selectLayer(points[under(event)][0]),
      onpointermove: (event) => {
        hovered.setAttribute("d", outline(under(event), 2));
        this.#describe(under(event));
      },
      onpointerleave: () => {
        hovered.removeAttribute("d");
        this.#describe(this.#marked);
      },
    };
    const marked = this.#marked >= 0 && [
      pitch < BAR_PITCH && svg("path.cursor", { d: `M${GUTTER + barOf(this.#marked) * pitch + 1} 0V${HEIGHT}` }),
      svg("path.marked", { d: outline(this.#marked, 2) }),
    ];
    const all = svg("path.bars", { d: bars.map((index) => outline(index)).join("") });
    fill(this.#canvas, svg("svg", attributes, [0, peak / 2, peak].map(level), all, hovered, marked));
    this.#describe(this.#marked);
  }
}
