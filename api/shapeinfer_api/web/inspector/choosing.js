// Which of the files that the user chose is the model, and which .bin belongs to it.
import { Refusal } from "../service.js";
import { headOf, stemOf, Upload } from "./files.js";

const XML_HEAD = 16_384;
const MOST_NAMES = 6;
// What exporters write beside a model: ONNX's external data, and the rest of a SavedModel or of an unpacked .keras.
const COMPANION =
  /[._]data$|^(fingerprint|keras_metadata)\.pb$|^variables\.|^metadata\.json$|\.weights\.h5$|\.mapping$|^\./i;
const ARCHIVE_OR_ONNX = /^(PK\x03\x04|\x08[\x01-\x20])/;

const isWeights = ({ name }) => /\.bin$/i.test(name);
const isIr = async (file) => /<net[\s>]/.test((await headOf(file, XML_HEAD)).replaceAll("\0", ""));
export const areNamedAlike = (model, weights) => stemOf(model).toLowerCase() === stemOf(weights).toLowerCase();

/** The files of a drop. A folder, such as a SavedModel, stands for the files directly in it. */
export async function droppedFiles(transfer) {
  const files = [...transfer.files];
  const folder = files.length === 1 && [...transfer.items].find(({ kind }) => kind === "file").webkitGetAsEntry();
  if (!folder?.isDirectory) return files;
  const entries = await new Promise((resolve, reject) => folder.createReader().readEntries(resolve, reject));
  const fileIn = (entry) => new Promise((resolve, reject) => entry.file(resolve, reject));
  return Promise.all(entries.filter(({ isFile }) => isFile).map(fileIn));
}

export class Chooser {
  #spare = null; // `{file, isAwaited}`: a .bin that came alone, and may belong to the next model

  forget() {
    this.#spare = null;
  }

  /** `{upload, note}`: either may be missing. A choice that makes no sense throws a Refusal. */
  async choose(chosen, open) {
    const needed = chosen.filter(({ name }) => !COMPANION.test(name));
    const files = needed.length ? needed : chosen;
    const [bins, models] = [files.filter(isWeights), files.filter((file) => !isWeights(file))];
    if (models.length > 1 || bins.length > 1 || !files.length) {
      const names = files.slice(0, MOST_NAMES).map(({ name }) => name);
      const found = `${names.join(", ") || "no file"}${files.length > MOST_NAMES ? ", …" : ""}`;
      throw new Refusal({ detail: `Expected one model, and for an IR its .bin; found ${found}.` });
    }
    return models.length ? this.#withModel(models[0], bins[0]) : this.#withWeights(bins[0], open);
  }

  async #withModel(model, weights) {
    const spare = this.#spare;
    this.forget();
    if (!(await isIr(model))) {
      return { upload: new Upload({ model }), note: weights && `${weights.name} is left out: only an IR has a .bin.` };
    }
    if (spare && (spare.isAwaited || areNamedAlike(model, spare.file))) weights ??= spare.file;
    return { upload: new Upload({ model, weights, isIr: true }) };
  }

  async #withWeights(file, open) {
    const isAtHome = open?.isIr && !open.weights && areNamedAlike(open.model, file);
    this.#spare = isAtHome ? null : { file, isAwaited: !open };
    if (open?.isIr) return { upload: new Upload({ ...open, weights: file }) };
    if (open)
      throw new Refusal({
        detail: `${file.name} wasn’t added: only an IR has a .bin, and ${open.model.name} is none.`,
      });
    if (!ARCHIVE_OR_ONNX.test(await headOf(file, 4)))
      return { note: `${file.name} is waiting for its IR: add the .xml.` };
    this.forget();
    return { upload: new Upload({ model: file }) };
  }
}
