// The searchable list of every domain's types. The focus stays in the search field, and the arrows move through it.
import { byId, fill, h } from "../dom.js";
import { counted, searchWords } from "../notation.js";
import { Channel, requestJson } from "../service.js";

const [search, domainChoice, list] = ["type-search", "type-domain", "type-list"].map(byId);
const FIRST_DOMAINS = ["ie", "onnx"];
let types = null;
let matches = [];
let active = -1;
let current = null;
let open = null;

export function loadTypes(onChoice) {
  if (open) return;
  open = onChoice;
  new Channel(list).run({
    ask: (signal) => requestJson("v1/types", { signal }),
    show(answer) {
      const all = new Set(answer.types.map(({ domain }) => domain));
      const domains = [...new Set([...FIRST_DOMAINS.filter((domain) => all.has(domain)), ...all])];
      types = domains.flatMap((domain) => answer.types.filter((type) => type.domain === domain));
      domainChoice.append(...domains.map((domain) => h("option", domain)));
      filter();
    },
    refused: (error) => fill(byId("type-count"), error.message),
  });
}

export function markCurrentType(type) {
  current = type;
  const index = matches.findIndex(({ name, domain }) => name === current?.name && domain === current?.domain);
  list.querySelector("[aria-selected]")?.removeAttribute("aria-selected");
  list.children[index]?.setAttribute("aria-selected", "true");
  if (!search.value) activate(index, "center");
}

/** Lower is better: the whole name, its start, a part of it, and then the summary. -1 is no match. */
function rank({ name, aliases, domain, summary }, words) {
  const names = [name, ...aliases].map((text) => text.toLowerCase());
  const text = `${names.join(" ")} ${domain} ${summary}`.toLowerCase();
  if (!words.every((word) => text.includes(word))) return -1;
  const tests = [(n, word) => n === word, (n, word) => n.startsWith(word), (n, word) => n.includes(word)];
  const best = tests.findIndex((test) => names.some((n) => words.some((word) => test(n, word))));
  return best < 0 ? tests.length : best;
}

function filter() {
  if (!types) return;
  const words = searchWords(search.value);
  matches = types
    .filter(({ domain }) => [domain, ""].includes(domainChoice.value))
    .map((type) => ({ ...type, rank: rank(type, words) }))
    .filter((type) => type.rank >= 0)
    .sort((a, b) => a.rank - b.rank);
  const option = (type, index) =>
    h(
      "li",
      { id: `type-${index}`, role: "option", title: type.summary, onclick: () => choose(index) },
      h("span", type.name),
      h("small", type.domain),
    );
  fill(list, matches.map(option));
  fill(byId("type-count"), matches.length ? counted(matches.length, "type") : "No type matches.");
  active = -1;
  activate(0);
  markCurrentType(current);
}

function activate(index, block = "nearest") {
  if (index === active) return;
  list.children[active]?.classList.remove("active");
  const item = list.children[(active = index)];
  search.setAttribute("aria-activedescendant", item?.id ?? "");
  item?.classList.add("active");
  item?.scrollIntoView({ block: list.clientHeight > innerHeight / 2 ? block : "nearest" });
}

function choose(index) {
  activate(index);
  open(matches[index]);
  // In a narrow window the list closes with the focus.
  if (document.activeElement === list) list.blur();
}

search.addEventListener("input", filter);
domainChoice.addEventListener("change", filter);
search.addEventListener("keydown", (event) => {
  const step = { ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10 }[event.key];
  if (step) activate(Math.max(0, Math.min(active + step, matches.length - 1)));
  else if (event.key === "Enter" && matches[active]) choose(active);
  else return;
  event.preventDefault();
});
