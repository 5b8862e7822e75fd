// What is wrong with a model, errors first, with the advice and the sizes that would work beside them.
import { byId, fill, firstOf, h } from "../dom.js";
import { layerLink, problemView } from "../findings.js";
import { counted } from "../notation.js";
import { areNamedAlike } from "./choosing.js";
import { changeText } from "./form.js";

const ABOUT_WEIGHTS = ["missing_weights", "suspect_weights"];

/** `makeDynamic` is missing for a format that can't be rewritten. */
export function drawProblems(answer, { upload, form, selectLayer, makeDynamic }) {
  const { problems, conditions, suggestions = [] } = answer;
  const aboutWeights = problems.find(({ code, layer }) => ABOUT_WEIGHTS.includes(code) && layer === null);
  const of = (kind) => problems.filter((problem) => problem.severity === kind && problem !== aboutWeights);
  const list = (items) => firstOf(items, 3, (problem) => problemView(problem, selectLayer));
  // Suggestions about different dims often end at the same shapes.
  const byShapes = Map.groupBy(suggestions, ({ inputs }) => JSON.stringify(inputs));
  const weights = weightsView(aboutWeights, upload);
  const advice = adviceViews(answer.details, selectLayer, makeDynamic);
  fill(
    byId("verdict"),
    weights, // first, since it may be the cause of all the rest
    list(of("error")),
    advice,
    [...byShapes.values()].map((group) => suggestionView(group, form)),
    list(of("warning")),
    !problems.length &&
      !weights &&
      !advice.length &&
      h(
        "div.problem.fine",
        h("strong", "No problems"),
        h("span.muted", `Every layer accepts its inputs${conditions.length ? " where the conditions hold" : ""}.`),
      ),
  );
}

/** One message about the .bin: the service knows its length, and only the page its name. */
function weightsView(problem, { model, weights }) {
  const sentences = [
    weights &&
      !areNamedAlike(model, weights) &&
      `${weights.name} isn’t named like ${model.name}, so it may be another model’s.`,
    problem && `${problem.message[0].toUpperCase()}${problem.message.slice(1)}.`,
    problem && !weights && "Drop the .bin here to add it.",
  ].filter(Boolean);
  return sentences.length > 0 && problemView({ severity: "warning", message: sentences.join(" ") });
}

function adviceViews({ hints, pins }, selectLayer, makeDynamic) {
  const view = (...content) => h("div.problem.advice", h("strong", "Advice"), h("span", content));
  const [baked, open] = ["baked_in", "open_elsewhere"].map((code) => hints.find((hint) => hint.code === code));
  const [pin, ...morePins] = pins;
  // Where the page can rewrite the model, nobody needs to be told how to do that by hand.
  const pinText = ({ finding, remedy }) => (baked ? finding : `${finding}; ${remedy}`);
  const pinned = (pin || baked) && [
    pin ? [layerLink(pin.layer, selectLayer), ` ${pinText(pin)}. `] : `${baked.finding}. `,
    morePins.length > 0 && `A size is also fixed by ${counted(morePins.length, "more layer")}. `,
    makeDynamic && h(baked ? "button.primary" : "button", { onclick: makeDynamic }, "Make dynamic…"),
  ];
  const leftOpen = open && `${open.finding}. A number under Sizes is set in all of them.`;
  return [pinned, leftOpen].filter(Boolean).map((content) => view(content));
}

function suggestionView(group, form) {
  const change = form.changeTo(group[0].inputs);
  return h(
    "div.problem.suggestion",
    h("strong", "Nearest"),
    h(
      "span",
      group.map(({ text }) => `${text}. `),
      h("button.primary", { onclick: () => form.apply(change) }, changeText(change)),
    ),
  );
}

/** A word about the files that were chosen, with buttons as `[label, action]`. After an error, the answer is dimmed. */
export function drawNotice(kind, message, ...actions) {
  const buttons = actions.filter(Boolean).map(([label, onclick]) => h("button", { onclick }, label));
  const title = { error: "Error", note: "Note" }[kind];
  fill(byId("notice"), h(`div.problem.${kind}`, h("strong", title), h("span", message, " ", buttons)));
}

export const clearNotice = () => fill(byId("notice"));
