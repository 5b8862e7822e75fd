// What the calculator asks the service.
import { requestJson } from "../service.js";

export const INFER_PATH = "v1/infer?cost=true";

export function inferLayer(request, signal) {
  const headers = { "content-type": "application/json" };
  return requestJson(INFER_PATH, { method: "POST", headers, body: JSON.stringify(request), signal });
}

export function describeType(domain, name, version, signal) {
  const path = [domain, name].map(encodeURIComponent).join("/");
  return requestJson(`v1/types/${path}${version ? `?${new URLSearchParams({ version })}` : ""}`, { signal });
}

/** Every type, or those that a `search` finds. Either may keep to a `domain`. */
export async function listTypes(options, signal) {
  const query = new URLSearchParams(Object.entries(options).filter(([, text]) => text));
  return (await requestJson(`v1/types${query.size ? `?${query}` : ""}`, { signal })).types;
}
