// The service's bearer token: asked for at the first 401, and kept for this tab only.
import { byId } from "./dom.js";

const KEY = `shapeinfer.token ${location.pathname}`;
let token = "";
let asking = null;

try {
  token = sessionStorage.getItem(KEY) ?? "";
} catch {
  // Storage is switched off, so a reload asks again.
}

export const currentToken = () => token;

/** A header holds bytes, which `fetch` takes as one character each. */
export const authorization = () =>
  token ? { authorization: `Bearer ${String.fromCharCode(...new TextEncoder().encode(token))}` } : {};

/** Resolves to whether a token was given. Requests that are refused together share one question. */
export function askForToken() {
  asking ??= new Promise((resolve) => {
    const dialog = byId("token-dialog");
    byId("token-refused").hidden = !token;
    byId("token").value = dialog.returnValue = "";
    dialog.onclose = () => {
      asking = null;
      if (dialog.returnValue) keep(byId("token").value.trim());
      resolve(Boolean(dialog.returnValue));
    };
    dialog.showModal();
  });
  return asking;
}

function keep(given) {
  token = given;
  try {
    sessionStorage.setItem(KEY, token);
  } catch {
    // As above.
  }
}
