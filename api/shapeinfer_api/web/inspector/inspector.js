// The model inspector: which model is open. Another takes its place only once the service has read it.
import { byId, fill, h } from "../dom.js";
import { Channel, requestJson } from "../service.js";
import { Chooser, droppedFiles } from "./choosing.js";
import { drawExamples, fetchExample, findExample } from "./examples.js";
import { Upload } from "./files.js";
import { formatNames } from "./header.js";
import { clearNotice, drawNotice } from "./problems.js";
import { askForShapes, Workspace } from "./workspace.js";

const MOST_SIGNATURES = 12;

const opening = new Channel(byId("inspector"));
const listing = new Channel();
const chooser = new Chooser();
const workspace = new Workspace((file) => openFiles([file]));

let example = null; // where the open model is one
let reading = null; // the upload that is on its way, which a .bin may join

export function showInspector(state) {
  const wanted = findExample(state.get("example"));
  if (wanted && wanted !== example) openExample(wanted);
  else remember();
  if (!workspace.upload && !byId("formats").textContent) listFormats();
}

export const openDropped = (transfer) => openFiles(droppedFiles(transfer));

/** `files` may be a promise. */
function openFiles(files) {
  open(async () => chooser.choose(await files, reading ?? workspace.upload));
}

function openExample(chosen) {
  open(async (signal) => ({ ...(await chooser.choose([await fetchExample(chosen, signal)])), example: chosen }));
}

/** `choose(signal)` gives `{upload, note, example}`, or some of those. */
function open(choose) {
  let chosen = null; // kept for another try, since choosing may use up a .bin that was waiting
  clearNotice();
  opening.run({
    async ask(signal) {
      chosen ??= await choose(signal);
      if (!chosen.upload || signal.aborted) return null;
      reading = chosen.upload;
      drawNotice("note", `Reading ${chosen.upload.title}…`, ["Cancel", keepOpenModel]);
      return askForShapes(chosen.upload, {}, signal);
    },
    show(answer) {
      reading = null;
      clearNotice();
      if (answer) showModel(chosen, answer);
      if (chosen.note) drawNotice("note", chosen.note, ["Dismiss", keepOpenModel]);
    },
    refused({ message, field, expected }) {
      reading = null;
      const upload = chosen?.upload;
      const signatures = field === "signature" && Array.isArray(expected) ? expected.slice(0, MOST_SIGNATURES) : [];
      drawNotice(
        "error",
        upload ? `${upload.title}: ${message}` : message,
        ...signatures.map((name) => [`Open ${name}`, () => openSignature(upload, name)]),
        workspace.upload && [`Back to ${workspace.upload.model.name}`, keepOpenModel],
      );
    },
  });
}

function openSignature(upload, signature) {
  open(() => ({ upload: new Upload({ ...upload, signature }) }));
}

function keepOpenModel() {
  opening.cancel();
  reading = null;
  chooser.forget();
  clearNotice();
  byId("signature").value = workspace.upload?.signature ?? "";
}

function showModel({ upload, example: chosen = null }, answer) {
  // The same model again, as with its .bin, keeps what was typed.
  const before = workspace.upload;
  const isAgain = !chosen && before?.model.name === upload.model.name && before.signature === upload.signature;
  const typed = isAgain ? workspace.form.typed() : chosen?.typed;
  example = chosen;
  byId("welcome").hidden = true;
  workspace.open(upload, answer);
  if (typed) workspace.form.restore(typed);
  remember();
}

function remember() {
  const address = (byId("to-inspector").href = example ? `#model?example=${example.id}` : "#model");
  if (byId("inspector").hidden) return;
  history.replaceState(null, "", address);
  document.title = `${workspace.upload?.model.name ?? "Model"} · shapeinfer`;
}

function listFormats() {
  listing.run({
    ask: (signal) => requestJson("v1/plugins", { signal }),
    show({ plugins }) {
      const names = formatNames(plugins.flatMap(({ formats }) => formats));
      fill(
        byId("formats"),
        names.map((name) => h("span.tag", name)),
      );
    },
    refused() {},
  });
}

drawExamples(byId("examples"), openExample);
for (const id of ["pick", "pick-another"]) byId(id).addEventListener("click", () => byId("file-picker").click());
byId("file-picker").addEventListener("change", ({ target }) => {
  if (target.files.length) openFiles([...target.files]);
  target.value = ""; // so that the same file can be picked again, once it has changed
});
byId("signature").addEventListener("change", ({ target }) => openSignature(workspace.upload, target.value || null));
byId("close-model").addEventListener("click", () => {
  workspace.close();
  keepOpenModel();
  example = null;
  byId("welcome").hidden = false;
  remember();
  listFormats();
  byId("pick").focus();
});
