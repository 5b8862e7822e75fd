// Building elements. Strings only ever become text nodes or attribute values, so no name can become markup.

export const byId = (id) => document.getElementById(id);

/** Replaces an element's children. Lists are flattened; null, false and "" stand for nothing. */
export function fill(element, ...children) {
  const fragment = new DocumentFragment();
  for (const child of children.flat(Infinity)) {
    if (child != null && child !== false && child !== "") fragment.append(child);
  }
  element.replaceChildren(fragment);
  return element;
}

function build(create, selector, rest) {
  const [tag, ...classes] = selector.split(".");
  const element = create(tag);
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice("on".length), value);
    else if (value != null && value !== false) element.setAttribute(name, value);
  }
  if (classes.length) element.classList.add(...classes);
  return fill(element, rest);
}

/** `h("p.muted", {title: "optional attributes", onclick() {}}, ...children)` */
export const h = (selector, ...rest) => build((tag) => document.createElement(tag), selector, rest);

export const svg = (selector, ...rest) =>
  build((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag), selector, rest);

export const section = (title, ...children) => h("section", h("header", h("h2", title)), children);

/** The first items of a list that may be huge, and a button for more. */
export function firstOf(items, count, render) {
  const rest = items.slice(count);
  const more = h("button.link.more", { type: "button" }, `${rest.length.toLocaleString("en")} more`);
  more.addEventListener("click", () => {
    const added = fill(h("div"), firstOf(rest, 200, render));
    const first = added.firstElementChild;
    more.replaceWith(...added.childNodes);
    first.tabIndex = -1;
    first.focus();
  });
  return [items.slice(0, count).map(render), rest.length > 0 && more];
}

/** Puts a message beneath a control, in its `.field`, and ties the two together for screen readers. */
export function markField(control, message) {
  const id = `${control.form.id}-error`;
  control.closest(".field").append(h("p.field-error", { id }, message));
  control.setAttribute("aria-invalid", "true");
  control.setAttribute("aria-describedby", id);
  control.closest("details")?.setAttribute("open", "");
}

export function unmarkFields(form) {
  for (const message of form.querySelectorAll(".field-error")) message.remove();
  for (const control of form.querySelectorAll("[aria-invalid]")) {
    control.removeAttribute("aria-invalid");
    control.removeAttribute("aria-describedby");
  }
}
