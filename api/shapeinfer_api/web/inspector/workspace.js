// An open model: asks the service about it, and hands the answers to the panels.
import { byId, fill, firstOf, h, section } from "../dom.js";
import { findingsView, problemView, shapeView } from "../findings.js";
import { Channel, requestFile } from "../service.js";
import { drawCost, drawCostNote } from "./cost.js";
import { sizesText } from "./figures.js";
import { fileOf, save, stemOf } from "./files.js";
import { ModelForm } from "./form.js";
import { disableActions, drawHeader } from "./header.js";
import { Network } from "./network.js";
import { Outline } from "./outline.js";
import { Plot } from "./plot.js";
import { clearNotice, drawNotice, drawProblems } from "./problems.js";
import { closeReshape, freeze, makeDynamic } from "./reshape.js";
import { Selection } from "./selection.js";
import { TensorTable } from "./table.js";

const TYPING_PAUSE = 300;

export const askForShapes = (upload, fields, signal) =>
  upload.ask("infer?details=true&summary=true&tensors=", fields, signal);

export class Workspace {
  upload = null;
  form = null;
  #shown = null; // the newest `answer` with its `network` and `outline`, and the `upload` and `fields` that it is for
  #inferring = new Channel(byId("model"));
  #sizing = new Channel(byId("size-notes"));
  #costing = new Channel(byId("cost"));
  #downloading = new Channel(byId("download"));
  #selectRow = (row) => row && this.#select(this.#shown.outline.nodeOf(row));
  #selectLayer = (name) => this.#selectRow(this.#shown.network.tensorOf(name));
  #table = new TensorTable((node) => this.#select(node));
  #plot = new Plot(byId("memory"), this.#selectLayer);
  #selection = new Selection(this.#selectRow, this.#selectLayer);
  #makeDynamic;

  /** `openFile` gets a model that has been rewritten. */
  constructor(openFile) {
    this.#makeDynamic = () => makeDynamic(this.upload, this.form, openFile);
    byId("make-dynamic").addEventListener("click", this.#makeDynamic);
    byId("freeze").addEventListener("click", () => freeze(this.upload, this.form, openFile));
    byId("download").addEventListener("click", () => this.#download());
  }

  /** `answer` is for the file's own inputs. */
  open(upload, answer) {
    this.close();
    this.upload = upload;
    this.form = new ModelForm(answer.inputs, (isTyping) => this.#onEdit(isTyping));
    drawCostNote("Counting…");
    byId("model").hidden = byId("model-bar").hidden = false;
    this.#show(answer, {});
    for (const panel of byId("workspace").children) panel.scrollTop = 0;
  }

  close() {
    for (const channel of [this.#inferring, this.#sizing, this.#costing, this.#downloading]) channel.cancel();
    closeReshape();
    this.#selection.clear();
    this.#table.reset();
    this.upload = this.form = this.#shown = null;
    for (const id of ["verdict", "refusal"]) fill(byId(id));
    byId("model").hidden = byId("model-bar").hidden = true;
  }

  /** Each question uploads the files again, so large ones wait for Enter. */
  #onEdit(isTyping) {
    const waits = isTyping && this.upload.isLarge;
    byId("unsent").hidden = !waits;
    this.#downloading.cancel();
    disableActions();
    if (byId("notice").querySelector(".error")) clearNotice();
    if (!waits) return this.#infer(isTyping ? TYPING_PAUSE : 0);
    this.#inferring.cancel();
    byId("model").classList.add("outdated");
  }

  #infer(delay) {
    const fields = this.form.fields();
    this.#inferring.run({
      delay,
      ask: (signal) => askForShapes(this.upload, fields, signal),
      show: (answer) => this.#show(answer, fields),
      refused: (error) => {
        if (this.form.dropLostSizes(error)) return this.#infer(0);
        byId("model").classList.add("outdated");
        this.form.showError(error);
        fill(byId("refusal"), problemView(error));
      },
    });
  }

  #show(answer, fields) {
    const { upload, form } = this;
    const network = new Network(answer);
    const outline = new Outline(network);
    this.#shown = { upload, fields, answer, network, outline };
    byId("model").classList.remove("outdated");
    byId("unsent").hidden = true;
    fill(byId("refusal"));

    drawHeader(upload, answer);
    form.showAnswer(answer);
    const makeDynamic = answer.details.supports.includes("reshape") && this.#makeDynamic;
    drawProblems(answer, { upload, form, selectLayer: this.#selectLayer, makeDynamic });
    this.#drawFindings(answer);
    this.#table.show(network, outline);
    this.#plot.show(answer, network);

    const failure = network.main.tensorOf([...network.main.failed][0]);
    const output = network.named(Object.keys(answer.outputs)[0]) ?? network.rows[0];
    const kept = outline.nodes.get(this.#selection.node?.key);
    // Only a failure is worth leaving the overview for.
    this.#select(outline.nodeOf(failure) ?? kept ?? outline.nodeOf(output), { reveal: Boolean(failure) });
    this.#askForRules();
    this.#askForCost();
  }

  #drawFindings({ outputs, details }) {
    const { network } = this.#shown;
    const outputView = ([name, tensor]) =>
      h(
        "div.entry",
        h("button.link.mono", { onclick: () => this.#selectRow(network.named(name)) }, name),
        shapeView(tensor),
      );
    fill(byId("model-outputs"), section("Outputs", firstOf(Object.entries(outputs), 3, outputView)));
    this.#drawConditions();
    const isCounted = network.rows.some(({ layer }) => "example_macs" in layer || "example_parameters" in layer);
    fill(byId("counted-at"), isCounted && `Counted at ${sizesText(details.example, 6)}`);
  }

  #drawConditions() {
    const { symbols, conditions } = this.#shown.answer;
    const others = conditions.filter((condition) => !this.form.shows(condition));
    fill(byId("model-findings"), findingsView({ symbols, conditions: others }, this.#selectLayer));
  }

  #select(node, { reveal = true } = {}) {
    this.#table.mark(node);
    if (reveal) this.#table.reveal(node);
    this.#plot.mark(node?.result?.graph.isBody ? null : node?.result?.layer.name);
    this.#selection.show(node, this.#shown);
  }

  #askForRules() {
    const inputs = this.form.inputs.freed();
    if (this.form.hasRulesFor(inputs)) return this.#sizing.cancel();
    this.#sizing.run({
      ask: (signal) => this.upload.ask("sizes", { inputs }, signal),
      show: (answer) => {
        this.form.showRules(inputs, answer, this.#selectLayer);
        this.#drawConditions();
      },
      refused: (error) => fill(byId("size-notes"), h("p.muted", `The accepted sizes aren’t known: ${error.message}`)),
    });
  }

  #askForCost() {
    const { upload, fields } = this.#shown;
    this.#costing.run({
      ask: (signal) => upload.ask("cost", fields, signal),
      show: (cost) => {
        drawCost(cost);
        this.#selection.showCost(cost);
      },
      refused: (error) => drawCostNote(`The cost isn’t known: ${error.message}`),
    });
  }

  #download() {
    const { upload, fields } = this.#shown;
    this.#downloading.run({
      ask: (signal) => upload.ask("annotate", fields, signal, requestFile),
      show: (answer) => {
        if (!upload.isIr) return save(fileOf(answer));
        // OpenVINO finds an IR's weights by the name of its .xml.
        const stem = upload.weights?.name.replace(/\.bin$/i, "") ?? stemOf(upload.model);
        save(fileOf(answer), `${stem}.xml`);
        drawNotice("note", `Keep ${stem}.xml beside ${stem}.bin, which hasn’t changed.`, ["Dismiss", clearNotice]);
      },
      refused: ({ message }) => drawNotice("error", message, ["Dismiss", clearNotice]),
    });
  }
}
