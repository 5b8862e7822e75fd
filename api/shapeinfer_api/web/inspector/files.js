// The files that are sent with each question, and the one that comes back.
import { h } from "../dom.js";
import { Refusal, requestJson } from "../service.js";

const LARGE = 64 * 2 ** 20;

/** A file's name without its suffix, and without what a download adds. */
export const stemOf = ({ name }) => name.replace(/(\.annotated)?( ?\(\d+\))?(\.xml)?\.\w+$/i, "");

export class Upload {
  constructor({ model, weights = null, signature = null, isIr = false }) {
    Object.assign(this, { model, weights, signature, isIr });
    this.title = weights ? `${model.name} + ${weights.name}` : model.name;
    this.isLarge = model.size + (weights?.size ?? 0) > LARGE;
  }

  /** Asks one of the model routes. `fields` may have `inputs`, `sizes` and the route's own. */
  async ask(route, fields, signal, send = requestJson) {
    const body = new FormData();
    for (const [name, value] of Object.entries({ ...fields, signature: this.signature })) {
      if (value) body.set(name, typeof value === "string" ? value : JSON.stringify(value));
    }
    body.set("model", this.model);
    if (this.weights) body.set("weights", this.weights);
    try {
      return await send(`v1/models/${route}`, { method: "POST", body, signal });
    } catch (error) {
      // A browser won't send a file that has changed on disk, and reports that as a failure of the network.
      await Promise.all([this.model, this.weights].filter(Boolean).map((file) => headOf(file, 1)));
      throw error;
    }
  }
}

/** A file's first bytes, one to a character. */
export async function headOf(file, count) {
  try {
    return String.fromCharCode(...new Uint8Array(await file.slice(0, count).arrayBuffer()));
  } catch {
    throw new Refusal({ detail: `${file.name} has changed or can’t be read. Open it again.` });
  }
}

/** What the service sent, under the name that it gave. */
export function fileOf({ headers, content }) {
  return new File([content], /filename="([^"]+)"/.exec(headers.get("content-disposition") ?? "")?.[1] ?? "model");
}

export function save(file, download = file.name) {
  const href = URL.createObjectURL(file);
  h("a", { href, download }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
