// The models that come with the page: copies of the project's examples.
import { fill, h } from "../dom.js";
import { requestFile } from "../service.js";

const EXAMPLES = [
  { id: "unet", file: "unet.onnx", title: "U-Net", note: "Every shape as a formula in N, H and W" },
  {
    id: "unet-250",
    file: "unet.onnx",
    title: "U-Net at a size that fails",
    note: "Why 250 × 320 doesn’t fit, and what does",
    typed: { inputs: [], sizes: { N: 1, H: 250, W: 320 } },
  },
  {
    id: "patches",
    file: "patches.onnxtxt",
    title: "A baked-in batch",
    note: "Why a batch of 4 fails, and how to free it",
    typed: { inputs: [["x", "4, 3, 32, 32"]] },
  },
  {
    id: "unet-json",
    file: "unet.json",
    title: "U-Net as a JSON graph",
    note: "The same design, in the built-in layer types",
  },
  { id: "ir", file: "tiny-legacy.xml", title: "A small IR", note: "Saved at a fixed size, which you can change" },
];

export const findExample = (id) => EXAMPLES.find((example) => example.id === id);

export async function fetchExample({ file }, signal) {
  const { content } = await requestFile(`web/examples/${file}`, { signal });
  return new File([content], file);
}

export function drawExamples(container, open) {
  const card = (example) =>
    h(
      "button.example",
      { onclick: () => open(example) },
      h("strong", example.title),
      h("code.muted", example.file),
      h("span.muted", example.note),
    );
  fill(container, EXAMPLES.map(card));
}
