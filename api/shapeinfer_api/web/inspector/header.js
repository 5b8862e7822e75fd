// The bar above a model: its name, what its file says of itself, and the actions that its format has.
import { byId, fill, h } from "../dom.js";
import { counted } from "../notation.js";

const FORMATS = new Map([
  ["onnx", "ONNX"],
  ["openvino", "OpenVINO IR"],
  ["ir-legacy", "OpenVINO IR"],
  ["pt2", "PyTorch .pt2"],
  ["keras", "Keras"],
  ["savedmodel", "SavedModel"],
  ["graphdef", "GraphDef"],
  ["tflite", "TensorFlow Lite"],
  ["json", "JSON graph"],
  ["torch-sequential", "Printed nn.Sequential"],
]);

const formatName = (format) => FORMATS.get(format) ?? format;

/** The names of these formats, the usual ones first. */
export function formatNames(formats) {
  const ordered = [...FORMATS.keys(), ...formats].filter((format) => formats.includes(format));
  return [...new Set(ordered.map(formatName))];
}

export function drawHeader(upload, { format, summary, details, problems }) {
  const { version, opset, producer, signatures = [], ...others } = details.metadata;
  const facts = [
    producer?.startsWith?.(`${formatName(format)} `)
      ? null // the producer says it
      : [formatName(format), version && `version ${version}`].filter(Boolean).join(" "),
    opset && `opset ${opset}`,
    producer,
    ...Object.entries(others).map((entry) => entry.join(" ")),
    counted(summary.activation_bytes.length, "layer"),
  ];
  fill(byId("model-name"), upload.title);
  fill(byId("model-facts"), facts.filter(Boolean).join(" · "));

  const picker = byId("signature");
  picker.hidden = signatures.length < 2;
  const options = signatures.map((name) => h("option", { value: name }, name));
  fill(picker, h("option", { value: "" }, "Default signature"), options).value = upload.signature ?? "";

  const fails = problems.some(({ severity }) => severity === "error");
  const obstacle = fails ? "Fix the errors first" : "";
  Object.assign(byId("download"), { hidden: !details.supports.includes("annotate"), disabled: fails, title: obstacle });
  for (const id of ["make-dynamic", "freeze"]) {
    Object.assign(byId(id), { hidden: !details.supports.includes("reshape"), disabled: false });
  }
}

/** While the typed inputs have no answer, there is nothing to write. */
export function disableActions() {
  for (const id of ["download", "make-dynamic", "freeze"]) byId(id).disabled = true;
}
