// What is wrong with a model, errors first, and the sizes that would work.
import { byId, fill, firstOf, h } from "../dom.js";
import { problemView } from "../findings.js";

const panel = byId("problems");

export function drawProblems({ problems, conditions, suggestions = [] }, selectLayer, useShapes) {
  const [errors, warnings] = ["error", "warning"].map((kind) => problems.filter(({ severity }) => severity === kind));
  const list = (items) => firstOf(items, 3, (problem) => problemView(problem, selectLayer));
  // Suggestions about different dims often end at the same shapes.
  const byShapes = Map.groupBy(suggestions, ({ inputs }) => JSON.stringify(inputs));
  fill(
    panel,
    list(errors),
    [...byShapes.values()].map((group) => suggestionView(group, useShapes)),
    list(warnings),
    !problems.length &&
      h(
        "div.problem.fine",
        h("strong", "No problems"),
        h("span.muted", `Every layer accepts its inputs${conditions.length ? " where the conditions hold" : ""}.`),
      ),
  );
}

function suggestionView(group, useShapes) {
  const { inputs } = group[0];
  const shapes = Object.values(inputs);
  const label = shapes.length === 1 && shapes[0] ? `Use [${shapes[0].join(", ")}]` : "Use the nearest sizes";
  const button = h("button.primary", { onclick: () => useShapes(inputs) }, label);
  return h(
    "div.problem.suggestion",
    h("strong", "Nearest"),
    h(
      "span",
      group.map(({ text }) => `${text}. `),
      button,
    ),
  );
}

export function drawRefusal(error, { keepOthers = false } = {}) {
  fill(panel, problemView(error), keepOthers && [...panel.children]);
}
