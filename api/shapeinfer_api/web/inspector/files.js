// The files that the user chose, and the one that comes back.
import { h } from "../dom.js";
import { Refusal, requestJson } from "../service.js";

const LARGE = 64 * 2 ** 20;
const isWeights = (file) => /\.bin$/i.test(file.name);
// An ONNX model's external data, as exporters name it. The service never reads it, so it isn't sent.
const isExternalData = (file) => /[._]data$/i.test(file.name);

export class Upload {
  /** An upload, or the text of what is wrong with the choice. A .bin alone joins the model that is open. */
  static of(chosen, open) {
    const files = chosen.every(isExternalData) ? chosen : chosen.filter((file) => !isExternalData(file));
    const [weights, models] = [files.filter(isWeights), files.filter((file) => !isWeights(file))];
    if (models.length > 1 || weights.length > 1) {
      return `Expected one model, and for an IR its .bin; found ${files.map((file) => file.name).join(", ")}.`;
    }
    const model = models[0] ?? open?.model;
    return model ? new Upload(model, weights[0]) : new Upload(weights[0]);
  }

  constructor(model, weights) {
    this.model = model;
    this.weights = weights;
    this.title = weights ? `${model.name} + ${weights.name}` : model.name;
    this.isLarge = model.size + (weights?.size ?? 0) > LARGE;
  }

  /** Asks one of the model routes. */
  async ask(route, inputs, signal, send = requestJson) {
    const body = new FormData();
    if (inputs) body.set("inputs", JSON.stringify(inputs));
    body.set("model", this.model);
    if (this.weights) body.set("weights", this.weights);
    try {
      return await send(`v1/models/${route}`, { method: "POST", body, signal });
    } catch (error) {
      // A browser won't send a file that has changed on disk, and reports that as a failure of the network.
      await Promise.all([this.model, this.weights].filter(Boolean).map(checkReadable));
      throw error;
    }
  }
}

async function checkReadable(file) {
  try {
    await file.slice(0, 1).arrayBuffer();
  } catch {
    throw new Refusal({ detail: `${file.name} has changed or can’t be read. Open it again.` });
  }
}

export function save({ headers, content }) {
  const disposition = headers.get("content-disposition") ?? "";
  const encoded = /filename\*=utf-8''([^;]+)/i.exec(disposition)?.[1];
  const download = encoded ? decodeURIComponent(encoded) : (/filename="([^"]+)"/.exec(disposition)?.[1] ?? "annotated");
  const href = URL.createObjectURL(content);
  h("a", { href, download }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
