// The searchable list of every domain's types. The focus stays in the search field, and the arrows move through it.
import { byId, fill, h } from "../dom.js";
import { counted } from "../notation.js";
import { Channel } from "../service.js";
import { listTypes } from "./requests.js";

const [search, domainChoice, list, status] = ["type-search", "type-domain", "type-list", "type-count"].map(byId);
const FIRST_DOMAINS = ["torch", "keras", "onnx", "ie"];
const TYPING_PAUSE = 80;
const searching = new Channel(list);
let types = null; // all of them
let matches = [];
let active = -1;
let current = null;
let open = null;
let whenFound = null; // "best" after Enter and "call" after a paste: what to open once the search has its answer

export function loadTypes(onChoice) {
  if (open) return;
  open = onChoice;
  new Channel(null).run({
    ask: (signal) => listTypes({}, signal),
    show(answer) {
      types = answer;
      const domains = [...new Set(types.map(({ domain }) => domain))].sort((a, b) => place(a) - place(b));
      domainChoice.append(...domains.map((domain) => h("option", domain)));
      if (!search.value.trim()) find();
    },
    refused: (error) => fill(status, error.message),
  });
}

export function markCurrentType(type) {
  current = type;
  const index = matches.findIndex(({ name, domain }) => name === current?.name && domain === current?.domain);
  list.querySelector("[aria-selected]")?.removeAttribute("aria-selected");
  list.children[index]?.setAttribute("aria-selected", "true");
  if (!search.value) activate(index, "center");
}

function place(domain) {
  const index = FIRST_DOMAINS.indexOf(domain);
  return index < 0 ? FIRST_DOMAINS.length : index;
}

function find(delay) {
  const asked = { search: search.value.trim(), domain: domainChoice.value };
  if (!asked.search) {
    searching.cancel();
    const within = types?.filter(({ domain }) => [domain, ""].includes(asked.domain));
    return within && showMatches(within.sort((a, b) => place(a.domain) - place(b.domain)));
  }
  searching.run({
    delay,
    ask: (signal) => listTypes(asked, signal),
    show(found) {
      // Among types that match equally well, those of the framework in use come first.
      const preference = ({ domain }) => (domain === current?.domain ? -1 : place(domain));
      showMatches(found.sort((a, b) => a.rank - b.rank || preference(a) - preference(b)));
      if (matches.length && (whenFound === "best" || (whenFound === "call" && matches[0].arguments))) choose(0);
      whenFound = null;
    },
    refused: (error) => showMatches([], error.message),
  });
}

function showMatches(found, reason = "No type matches.") {
  matches = found;
  const option = (type, index) =>
    h(
      "li",
      { id: `type-${index}`, role: "option", title: type.summary, onclick: () => choose(index) },
      h("span", type.name, type.arguments && "(…)"),
      h("small", type.domain),
    );
  fill(list, matches.map(option));
  fill(status, matches.length ? counted(matches.length, "type") : reason);
  list.scrollTop = 0;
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
  // In a narrow window the list closes, to make room for the form.
  if (document.activeElement === list) list.blur();
  list.classList.add("chosen");
}

const reopen = () => list.classList.remove("chosen");

search.addEventListener("focus", reopen);
search.addEventListener("click", reopen);
search.addEventListener("input", ({ inputType }) => {
  reopen();
  whenFound = inputType === "insertFromPaste" ? "call" : null;
  find(whenFound ? 0 : TYPING_PAUSE);
});
domainChoice.addEventListener("change", () => {
  reopen();
  whenFound = null;
  find();
});
search.addEventListener("keydown", (event) => {
  const step = { ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10 }[event.key];
  if (step) {
    reopen();
    activate(Math.max(0, Math.min(active + step, matches.length - 1)));
  } else if (event.key !== "Enter") return;
  else if (list.hasAttribute("aria-busy")) whenFound = "best";
  else if (matches[active]) choose(active);
  event.preventDefault();
});

// What is pasted beside the fields goes to the search.
addEventListener("paste", (event) => {
  const text = event.clipboardData.getData("text");
  if (!text || byId("calculator").hidden || event.target.closest?.("input, textarea")) return;
  event.preventDefault();
  search.value = text.replace(/\s+/g, " ");
  search.focus();
  whenFound = "call";
  find();
});
