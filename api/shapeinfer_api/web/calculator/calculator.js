// The layer calculator. Its whole state is the form's texts, which the address repeats.
import { byId, fill, firstOf, h, markField, section, unmarkFields } from "../dom.js";
import { findingsView, problemView, shapeView } from "../findings.js";
import { byteCount, byteText } from "../notation.js";
import { Channel, requestJson } from "../service.js";
import { controlFor, drawForm, readForm } from "./form.js";
import { showRequest } from "./snippets.js";
import { exampleState, isFilled, requestOf } from "./state.js";
import { loadTypes, markCurrentType } from "./types.js";

const FIRST_TYPE = { type: "Convolution", domain: "ie" };
const TYPING_PAUSE = 120;

const form = byId("layer-form");
const answerView = byId("layer-answer");
const describing = new Channel(form);
const inferring = new Channel(answerView);
let details = null; // of the type in the form

export function showCalculator(state) {
  loadTypes(({ name, domain }) => (location.hash = `layer?${new URLSearchParams({ type: name, domain })}`));
  openType(state.has("type") ? state : new URLSearchParams(FIRST_TYPE));
}

function openType(state, focused) {
  const path = [state.get("domain") ?? "ie", state.get("type")].map(encodeURIComponent).join("/");
  const query = state.get("version") ? `?version=${encodeURIComponent(state.get("version"))}` : "";
  inferring.cancel();
  details = null;
  describing.run({
    ask: (signal) => requestJson(`v1/types/${path}${query}`, { signal }),
    show(answer) {
      details = answer;
      markCurrentType(details);
      redraw(isFilled(state) ? state : exampleState(details), focused);
    },
    refused(error) {
      fill(form, problemView(error));
      fill(answerView);
      showRequest(null);
    },
  });
}

function redraw(state, focused) {
  drawForm(form, details, state, redraw);
  if (focused) form.elements.namedItem(focused)?.focus();
  infer(0);
}

form.addEventListener("input", ({ target }) => {
  if (!details) return;
  if (target.name !== "version") return infer(TYPING_PAUSE);
  // Versions differ in their inputs and parameters, so each starts from its own example.
  openType(new URLSearchParams({ type: details.name, domain: details.domain, version: target.value }), "version");
});

function infer(delay) {
  const state = readForm(form);
  const request = requestOf(details, state);
  showRequest(request);
  inferring.run({
    delay,
    ask(signal) {
      remember(state);
      const headers = { "content-type": "application/json" };
      return requestJson("v1/infer", { method: "POST", headers, body: JSON.stringify(request), signal });
    },
    show: showAnswer,
    refused: showRefusal,
  });
}

function remember(state) {
  const address = (byId("to-calculator").href = `#layer?${state}`);
  if (byId("calculator").hidden) return;
  history.replaceState(null, "", address);
  document.title = `${state.get("type")} · shapeinfer`;
}

function showAnswer(answer) {
  unmarkFields(form);
  const outputs = firstOf([...answer.outputs.entries()], 16, ([index, tensor]) => {
    const bytes = byteCount(tensor);
    const notes = [
      tensor.dtype,
      bytes !== null && byteText(bytes),
      tensor.value && `value [${tensor.value.join(", ")}]`,
    ];
    const label = answer.outputs.length > 1 && `output ${index}`;
    return h("div.output", shapeView(tensor), h("span.muted", [label, ...notes].filter(Boolean).join(" · ")));
  });
  fill(
    answerView,
    section(
      answer.outputs.length === 1 ? "Output" : "Outputs",
      answer.outputs.length ? outputs : h("p.muted", "This layer has none."),
    ),
    answer.problems.length > 0 &&
      section(
        "Problems",
        answer.problems.map((problem) => problemView(problem)),
      ),
    findingsView(answer),
  );
}

function showRefusal(error) {
  unmarkFields(form);
  const control = controlFor(form, error);
  if (control) markField(control, error.message);
  fill(answerView, section("Output", problemView(error)));
}
