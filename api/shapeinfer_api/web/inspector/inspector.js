// The model inspector: asks the service about the open files, and hands the answers to the panels.
import { byId, fill, firstOf, h, section } from "../dom.js";
import { findingsView, shapeView } from "../findings.js";
import { byteText, counted } from "../notation.js";
import { Channel, requestFile } from "../service.js";
import { drawExamples, fetchExample, findExample } from "./examples.js";
import { explanationView } from "./explanation.js";
import { save, Upload } from "./files.js";
import { Inputs } from "./inputs.js";
import { drawNeighbourhood } from "./neighbourhood.js";
import { Network } from "./network.js";
import { Plot } from "./plot.js";
import { drawProblems, drawRefusal } from "./problems.js";
import { TensorTable } from "./table.js";

const TYPING_PAUSE = 300;
const BROWSING_PAUSE = 120;

const opening = new Channel();
const inferring = new Channel(byId("workspace"));
const sizing = new Channel(byId("size-notes"));
const explaining = new Channel(byId("explanation"));
const downloading = new Channel(byId("download"));

let upload = null;
let example = null; // where the upload is one
let inputs = null;
let network = null; // the newest answer
let given = null; // the inputs that it is for
let selected = null;

const selectLayer = (name) => select(network.tensorOf(name));
const table = new TensorTable(select);
const plot = new Plot(byId("memory"), selectLayer, () => inputs.makeConcrete());

export function showInspector(state) {
  const wanted = findExample(state.get("example"));
  if (wanted && wanted !== example) openExample(wanted);
  else if (network) showAgain();
  else remember();
}

/** What was drawn or scrolled while the view was hidden had no size to go by. */
function showAgain() {
  remember();
  table.select(selected);
  drawNeighbourhood(byId("neighbourhood"), network, selected, select);
}

function remember() {
  const address = (byId("to-inspector").href = example ? `#model?example=${example.id}` : "#model");
  if (byId("inspector").hidden) return;
  history.replaceState(null, "", address);
  document.title = `${upload?.model.name ?? "Model"} · shapeinfer`;
}

function close() {
  for (const channel of [opening, inferring, sizing, explaining, downloading]) channel.cancel();
  upload = example = inputs = network = given = selected = null;
  table.reset();
  fill(byId("problems"));
  showStage("welcome");
}

function showStage(stage) {
  for (const id of ["welcome", "reading", "workspace"]) byId(id).hidden = id !== stage;
  byId("model-bar").hidden = !upload;
  byId("download").hidden = stage !== "workspace";
  remember();
}

function openExample(chosen) {
  opening.run({
    ask: (signal) => fetchExample(chosen, signal),
    show: (file) => openFiles([file], chosen),
    refused: drawRefusal,
  });
}

export function openFiles(files, chosen = null) {
  if (!files.length) return;
  const next = Upload.of(files, upload);
  if (typeof next === "string") return drawRefusal({ message: next });
  close();
  [upload, example] = [next, chosen];
  fill(byId("model-name"), upload.title);
  fill(byId("model-facts"));
  showStage("reading");
  infer(null, 0);
}

function infer(changed, delay) {
  byId("unsent").hidden = true;
  inferring.run({
    delay,
    ask: (signal) => upload.ask("infer?layers=true&summary=true", changed, signal),
    show(answer) {
      const isFirst = !inputs;
      [network, given] = [new Network(answer), changed];
      inputs ??= new Inputs(answer.inputs, onEdit);
      showAnswer(answer);
      if (isFirst && example?.shapes) inputs.set(example.shapes);
    },
    refused(error) {
      drawRefusal(error);
      if (!inputs) return showStage("welcome");
      byId("workspace").classList.add("outdated");
      byId("download").disabled = true;
      inputs.showError(error);
    },
  });
}

/** Each question uploads the files again, so large ones wait for Enter. */
function onEdit(isTyping) {
  if (!isTyping || !upload.isLarge) return infer(inputs.changed(), isTyping ? TYPING_PAUSE : 0);
  inferring.cancel();
  fill(byId("problems")); // they speak of other inputs now
  byId("workspace").classList.add("outdated");
  byId("unsent").hidden = false;
}

function showAnswer(answer) {
  showStage("workspace");
  byId("workspace").classList.remove("outdated");
  const weights = answer.summary.parameter_bytes;
  const facts = [
    answer.format,
    counted(answer.summary.activation_bytes.length, "layer"),
    weights > 0 && `${byteText(weights)} of parameters`,
  ];
  fill(byId("model-facts"), facts.filter(Boolean).join(" · "));
  const obstacle =
    answer.format === "json"
      ? "A JSON graph has no place for shapes"
      : network.failed.size
        ? "Fix the errors first"
        : "";
  Object.assign(byId("download"), { disabled: Boolean(obstacle), title: obstacle });

  drawProblems(answer, selectLayer, (shapes) => inputs.set(shapes));
  const outputView = ([name, tensor]) =>
    h("div.entry", h("button.link.mono", { onclick: () => select(network.named(name)) }, name), shapeView(tensor));
  fill(
    byId("model-findings"),
    section("Outputs", firstOf(Object.entries(answer.outputs), 8, outputView)),
    findingsView(answer, selectLayer),
  );
  inputs.showAnswer(answer.inputs);
  table.show(network);
  plot.show(answer);
  askForSizes();
  const [firstFailure] = network.failed;
  const [firstOutput] = Object.keys(answer.outputs);
  const candidates = [network.tensorOf(firstFailure), network.rows.get(selected?.name), network.named(firstOutput)];
  select(candidates.find(Boolean) ?? network.ordered[0] ?? null);
}

function askForSizes() {
  const freed = inputs.freed();
  if (inputs.hasSizesFor(freed)) return sizing.cancel();
  sizing.run({
    ask: (signal) => upload.ask("sizes", freed, signal),
    show: (answer) => inputs.showSizes(freed, answer, selectLayer),
    refused: (error) => fill(byId("size-notes"), h("p.muted", `The accepted sizes aren’t known: ${error.message}`)),
  });
}

function select(row) {
  if (row === undefined) return; // a layer inside a body, which has no row
  selected = row;
  table.select(row);
  plot.mark(row?.layer.name);
  fill(byId("selected-name"), row?.name);
  drawNeighbourhood(byId("neighbourhood"), network, row, select);
  explaining.cancel();
  fill(byId("explanation"));
  if (row) explain(row);
}

function explain(row) {
  const panel = byId("explanation");
  const ask = () =>
    explaining.run({
      delay: BROWSING_PAUSE,
      ask: (signal) => upload.ask(`explain?${new URLSearchParams({ tensor: row.name })}`, given, signal),
      show: (answer) => fill(panel, explanationView(answer, selectLayer)),
      refused: (error) => fill(panel, section("Dims", h("p.muted", error.message))),
    });
  fill(
    panel,
    section("Dims", upload.isLarge ? h("button", { onclick: ask }, "Explain them") : h("p.muted", "Tracing…")),
  );
  if (!upload.isLarge) ask();
}

addEventListener("resize", () => network && drawNeighbourhood(byId("neighbourhood"), network, selected, select));
drawExamples(byId("examples"), openExample);
for (const id of ["pick", "pick-another"]) byId(id).addEventListener("click", () => byId("file-picker").click());
byId("file-picker").addEventListener("change", ({ target }) => {
  openFiles([...target.files]);
  target.value = ""; // so that the same file can be picked again, once it has changed
});
byId("close-model").addEventListener("click", () => {
  close();
  byId("pick").focus();
});
byId("download").addEventListener("click", () =>
  downloading.run({
    ask: (signal) => upload.ask("annotate", inputs.changed(), signal, requestFile),
    show: save,
    refused: (error) => drawRefusal(error, { keepOthers: true }),
  }),
);
