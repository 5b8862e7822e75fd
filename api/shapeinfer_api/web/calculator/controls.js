// Small parts of the form that inputs and parameters share.
import { h } from "../dom.js";

/** A text whose `code` stands between backticks. */
export const withCode = (text) => text.split("`").map((part, index) => (index % 2 ? h("code", part) : part));

/** The menu of a field that takes other texts too. */
export const suggestions = (id, texts) =>
  h(
    "datalist",
    { id },
    texts.map((value) => h("option", { value })),
  );
