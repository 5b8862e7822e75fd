// Shows the view that the address names.
import { showCalculator } from "./calculator/calculator.js";
import { byId } from "./dom.js";
import { openDropped, showInspector } from "./inspector/inspector.js";

function route() {
  const [path, query] = location.hash.slice(1).split(/\?(.*)/s);
  const view = path === "model" ? "inspector" : "calculator";
  for (const name of ["calculator", "inspector"]) {
    byId(name).hidden = name !== view;
    byId(`to-${name}`).setAttribute("aria-current", name === view ? "page" : "false");
  }
  (view === "inspector" ? showInspector : showCalculator)(new URLSearchParams(query));
}

addEventListener("hashchange", route);
route();

addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target.matches("input, textarea, select")) return;
  event.preventDefault();
  const search = byId(byId("inspector").hidden ? "type-search" : "tensor-search");
  search.focus();
  search.select();
});

// A file may be dropped anywhere, in either view.
const hasFiles = (event) => event.dataTransfer.types.includes("Files");
addEventListener("dragover", (event) => {
  if (!hasFiles(event)) return;
  event.preventDefault();
  document.body.classList.add("dropping");
});
addEventListener("dragleave", () => document.body.classList.remove("dropping"));
addEventListener("drop", (event) => {
  if (!hasFiles(event)) return;
  event.preventDefault();
  document.body.classList.remove("dropping");
  location.hash = "model";
  openDropped(event.dataTransfer);
});

addEventListener("submit", (event) => event.target.method === "dialog" || event.preventDefault());
