// The layer calculator. Its whole state is the form's texts, which the address repeats.
import { byId, fill, markField, unmarkFields } from "../dom.js";
import { problemView } from "../findings.js";
import { Channel, Refusal } from "../service.js";
import { answerView, refusalView } from "./answer.js";
import { stateForCall } from "./calls.js";
import { faultIn } from "./faults.js";
import { drawForm, readForm } from "./form.js";
import { firstStates, rememberType } from "./memory.js";
import { describeType, inferLayer } from "./requests.js";
import { showRequest } from "./snippets.js";
import { exampleState, isFilled, requestOf } from "./state.js";
import { loadTypes, markCurrentType } from "./types.js";
import { carriedOver } from "./versions.js";

const TYPING_PAUSE = 120;

const form = byId("layer-form");
const answerRegion = byId("layer-answer");
const describing = new Channel(form);
const inferring = new Channel(answerRegion);
let details = null; // of the type in the form

export function showCalculator(state) {
  loadTypes(chooseType);
  inferring.cancel();
  details = null;
  describing.run({
    ask: (signal) => firstKnown(state.has("type") ? [state] : firstStates(), signal),
    show: ([found, state]) => showType(found, isFilled(state) ? state : exampleState(found)),
    refused: showNoType,
  });
}

/** The first of these states whose type the service has, with that type's details. */
async function firstKnown([state, ...others], signal) {
  try {
    return [await describeType(state.get("domain") ?? "ie", state.get("type"), state.get("version"), signal), state];
  } catch (error) {
    if (error instanceof Refusal && others.length) return firstKnown(others, signal);
    throw error;
  }
}

/** Opens a type from the list: with its example, or with the `arguments` of a pasted call. */
function chooseType({ name, domain, arguments: given }) {
  const go = (state) => (location.hash = `layer?${state}`);
  if (!given) return go(new URLSearchParams({ type: name, domain }));
  const current = details && readForm(form);
  describing.run({
    ask: async (signal) => stateForCall(await describeType(domain, name, null, signal), given, current, signal),
    show: go,
    refused: showNoType,
  });
}

function changeVersion(version) {
  const old = details;
  inferring.cancel();
  describing.run({
    ask: (signal) => describeType(old.domain, old.name, version, signal),
    show: (found) => showType(found, carriedOver(readForm(form), old, found), "version"),
    refused: showNoType,
  });
}

function showType(found, state, focused) {
  details = found;
  rememberType(details);
  markCurrentType(details);
  redraw(state, focused);
}

function showNoType(error) {
  details = null;
  fill(form, problemView(error));
  fill(answerRegion);
  showRequest(null);
}

function redraw(state, focused) {
  drawForm(form, details, state, redraw);
  if (focused) form.elements.namedItem(focused)?.focus();
  infer(0);
}

form.addEventListener("input", ({ target }) => {
  if (!details) return;
  if (target.name === "version") changeVersion(target.value);
  else infer(TYPING_PAUSE);
});

function infer(delay) {
  const state = readForm(form);
  const request = requestOf(details, state);
  showRequest(request);
  inferring.run({
    delay,
    ask(signal) {
      showInAddress(state);
      return inferLayer(request, signal);
    },
    show(answer) {
      unmarkFields(form);
      fill(answerRegion, answerView(answer));
    },
    refused(error) {
      unmarkFields(form);
      const fault = faultIn(form, error);
      if (fault.control) markField(fault.control, fault.message);
      fill(answerRegion, refusalView(fault));
    },
  });
}

function showInAddress(state) {
  const address = (byId("to-calculator").href = `#layer?${state}`);
  if (byId("calculator").hidden) return;
  history.replaceState(null, "", address);
  document.title = `${state.get("type")} · shapeinfer`;
}
