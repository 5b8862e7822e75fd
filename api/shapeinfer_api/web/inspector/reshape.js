// The dialog that rewrites a model for other sizes. It lists the changes, or says why it declines, before anything is saved.
import { byId, fill, firstOf, h, section } from "../dom.js";
import { conditionList, problemView, shapeView } from "../findings.js";
import { counted, jsonOr, parseTensor, tensorTexts } from "../notation.js";
import { Channel, requestFile } from "../service.js";
import { fileOf, save } from "./files.js";
import { foldedFields } from "./size-fields.js";

const TYPING_PAUSE = 400;
const IN_SIGHT = 4;

const [dialog, form, outcome] = ["reshape", "reshape-fields", "reshape-outcome"].map(byId);
const actions = ["reshape-download", "reshape-open"].map(byId);
const planning = new Channel(outcome);
const writing = new Channel();

/** `open(file)` shows the new model in the inspector. */
export function makeDynamic(upload, modelForm, open) {
  const filled = (texts) => texts.filter(([, shape]) => shape);
  begin(upload, open, {
    title: "Make dynamic",
    lead: "A name makes an axis dynamic. Give the batch the same name in every input.",
    noun: "input",
    texts: modelForm.inputs.dynamic().map(([name, shape]) => [name, tensorTexts(shape).shape]),
    fieldsOf: (texts) => ({
      inputs: Object.fromEntries(filled(texts).map(([name, shape]) => [name, parseTensor({ shape })])),
    }),
  });
}

export function freeze(upload, modelForm, open) {
  const { inputs, sizes } = modelForm.fields();
  const values = new Map(Object.entries({ ...modelForm.usualSizes(), ...sizes }));
  const numbers = (texts) => texts.filter(([, text]) => text).map(([name, text]) => [name, jsonOr(text, text)]);
  begin(upload, open, {
    title: "Freeze",
    lead: "The inputs get fixed sizes, and what those decide becomes constants.",
    noun: "size",
    texts: modelForm.sizeNames().map((name) => [name, values.get(name) ?? ""]),
    fieldsOf: (texts) => ({ inputs, sizes: Object.fromEntries(numbers(texts)), fold: "true" }),
  });
}

export const closeReshape = () => dialog.close();

function begin(upload, open, { title, lead, noun, texts, fieldsOf }) {
  const controls = texts.map(([, value], index) => h("input", { id: `reshape-${index}`, value }));
  const views = texts.map(([name], index) =>
    h("div.field", h("label.mono", { for: controls[index].id }, name), controls[index]),
  );
  const fields = () => fieldsOf(texts.map(([name], index) => [name, controls[index].value.trim()]));
  const refused = ({ message }) => {
    allow(false);
    fill(outcome, h("div.problem.error", h("strong", "Declined"), h("span", message)));
  };
  const plan = (delay) => {
    allow(false);
    writing.cancel();
    planning.run({
      delay,
      ask: (signal) => upload.ask("reshape?changes=true", fields(), signal),
      show: showPlan,
      refused,
    });
  };
  const write = (use) => () =>
    writing.run({
      ask: (signal) => upload.ask("reshape", fields(), signal, requestFile),
      show: (answer) => use(fileOf(answer)),
      refused,
    });

  fill(byId("reshape-title"), `${title}: ${upload.model.name}`);
  fill(byId("reshape-lead"), lead);
  fill(form, foldedFields(views, IN_SIGHT, noun));
  fill(outcome, h("p.muted", "Working out the changes…"));
  form.oninput = () => plan(TYPING_PAUSE);
  byId("reshape-download").onclick = write(save);
  byId("reshape-open").onclick = write(open);
  dialog.showModal();
  plan(0);
}

function allow(isAllowed) {
  for (const action of actions) action.disabled = !isAllowed;
}

function showPlan({ changes, outputs, conditions, problems }) {
  const outputView = ([name, tensor]) => h("div.entry", h("code", name), shapeView(tensor));
  fill(
    outcome,
    firstOf(problems, 3, (problem) => problemView(problem)),
    changes.length
      ? section(
          counted(changes.length, "change"),
          firstOf(changes, 8, (change) => h("p.change", change)),
        )
      : h("p.muted", "Nothing has to change: the model takes these sizes as it is."),
    section("New outputs", firstOf(Object.entries(outputs), 3, outputView)),
    conditions.length > 0 && section("Conditions", conditionList(conditions)),
  );
  allow(true);
}

byId("reshape-close").addEventListener("click", closeReshape);
dialog.addEventListener("close", () => {
  if (dialog.open) return; // the event comes late, and it has been opened again
  planning.cancel();
  writing.cancel();
});
