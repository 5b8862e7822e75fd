// The request as a command or a program, to copy. Neither holds the token: both read it from a variable.
import { byId, fill } from "../dom.js";
import { currentToken } from "../token.js";
import { INFER_PATH } from "./requests.js";

const TOKEN_VARIABLE = "SHAPEINFER_TOKEN";
const address = () => new URL(INFER_PATH, location.href).href;
const shellWord = (text) => `'${text.replaceAll("'", "'\\''")}'`;
const PYTHON_WORDS = new Map([
  [null, "None"],
  [true, "True"],
  [false, "False"],
]);
const LINE_LENGTH = 48;

/** JSON, on one line where that is short. With `words` it is Python, whose strings take all of JSON's escapes. */
function literal(value, step, words = new Map(), indent = "") {
  if (value === null || typeof value !== "object") return words.get(value) ?? JSON.stringify(value);
  const isList = Array.isArray(value);
  const [open, close] = isList ? "[]" : "{}";
  const inner = indent + step;
  const items = Object.entries(value).map(
    ([key, item]) => (isList ? "" : `${JSON.stringify(key)}: `) + literal(item, step, words, inner),
  );
  const line = open + items.join(", ") + close;
  const isFlatList = isList && value.every((item) => typeof item !== "object");
  if (isFlatList || 2 * inner.length + line.length <= LINE_LENGTH) return line;
  return `${open}\n${inner}${items.join(`,\n${inner}`)}\n${indent}${close}`;
}

function asCurl(request) {
  const token = currentToken() && `-H "Authorization: Bearer $${TOKEN_VARIABLE}" \\\n`;
  return `curl ${shellWord(address())} \\\n${token}-d ${shellWord(literal(request, "  "))}`;
}

function asPython(request) {
  const token = currentToken() && `, "Authorization": "Bearer " + os.environ["${TOKEN_VARIABLE}"]`;
  return `import json${token && "\nimport os"}
from urllib.request import Request, urlopen

layer = ${literal(request, "    ", PYTHON_WORDS)}
headers = {"Content-Type": "application/json"${token}}
request = Request(${JSON.stringify(address())}, json.dumps(layer).encode(), headers)
with urlopen(request) as response:
    print(json.load(response))
`;
}

let shown = null;
let spell = asCurl;

export function showRequest(request) {
  shown = request;
  byId("layer-request").hidden = !request;
  fill(byId("snippet"), request && spell(request));
  fill(byId("copied"));
}

async function copy(spelling) {
  spell = spelling;
  showRequest(shown);
  let copied = true;
  try {
    await navigator.clipboard.writeText(spell(shown));
  } catch {
    // Over plain HTTP from another host, a browser offers only this older way.
    getSelection().selectAllChildren(byId("snippet"));
    copied = document.execCommand("copy");
  }
  fill(byId("copied"), copied ? "Copied" : "Selected, for you to copy");
}

byId("copy-curl").addEventListener("click", () => copy(asCurl));
byId("copy-python").addEventListener("click", () => copy(asPython));
