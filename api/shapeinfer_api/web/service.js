// Requests to the service, and what the page says while they run or can't get through.
import { byId } from "./dom.js";
import { parseJson } from "./notation.js";
import { askForToken, authorization, currentToken } from "./token.js";

/** The service answered, with an RFC 9457 problem. */
export class Refusal extends Error {
  constructor({ detail, code, field, part, expected, found }) {
    super(detail);
    Object.assign(this, { code, field, part, expected, found });
  }
}

/** No answer to the question came, and asking again may bring one. */
class Trouble extends Error {}

const UNREACHABLE = "The server can’t be reached.";

/** Paths are relative, so the page works under any prefix. */
export async function request(path, options) {
  for (;;) {
    const sent = currentToken();
    const response = await orTrouble(fetch(path, { ...options, headers: { ...options.headers, ...authorization() } }));
    if (response.ok) return response;
    if (response.status !== 401) throw await failureOf(response);
    if (sent === currentToken() && !(await askForToken())) throw new Trouble("This service needs a token.");
  }
}

export async function requestJson(path, options) {
  const text = await orTrouble((await request(path, options)).text());
  try {
    return parseJson(text);
  } catch {
    throw new Trouble(`${UNREACHABLE} Something else answered in its place.`);
  }
}

export const requestFile = async (path, options) => {
  const response = await request(path, options);
  return { headers: response.headers, content: await orTrouble(response.blob()) };
};

const orTrouble = (promise) => promise.catch(() => Promise.reject(new Trouble(UNREACHABLE)));

async function failureOf(response) {
  const problem = await response.json().catch(() => null);
  if (problem?.code)
    return response.status === 503 ? new Trouble(`No answer: ${problem.detail}`) : new Refusal(problem);
  const status = `A proxy answered with status ${response.status}.`;
  return response.status >= 500 ? new Trouble(`${UNREACHABLE} ${status}`) : new Refusal({ detail: status });
}

const running = new Set();
const stalled = new Map(); // a channel, to its trouble's text and the way to try again

function report() {
  byId("working").textContent = running.size ? "Working…" : "";
  byId("trouble").hidden = !stalled.size;
  byId("trouble-text").textContent = [...stalled.values()].at(-1)?.text ?? "";
}

function retryAll() {
  for (const { retry } of [...stalled.values()]) retry();
}

byId("retry").addEventListener("click", retryAll);
addEventListener("online", retryAll);

/** A line of questions in which only the newest counts: a new one cancels the last, whose answer is never shown. */
export class Channel {
  #controller = null;
  #region;

  /** `region` is marked as busy, and so as out of date, until the newest question has its answer. */
  constructor(region) {
    this.#region = region;
  }

  cancel() {
    this.#controller?.abort();
    this.#region?.removeAttribute("aria-busy");
    running.delete(this);
    stalled.delete(this);
    report();
  }

  /** Waits `delay` ms, calls `ask(signal)`, and hands the outcome to `show` or `refused`. */
  async run(question) {
    const { ask, show, refused, delay = 0 } = question;
    this.#controller?.abort();
    const { signal } = (this.#controller = new AbortController());
    this.#region?.setAttribute("aria-busy", "true");
    running.add(this);
    report();
    if (delay) await new Promise((resolve) => setTimeout(resolve, delay));
    if (signal.aborted) return;
    const { answer, error } = await ask(signal).then(
      (answer) => ({ answer }),
      (error) => ({ error }),
    );
    if (signal.aborted) return;
    if (error instanceof Trouble) {
      running.delete(this);
      stalled.set(this, { text: error.message, retry: () => this.run({ ...question, delay: 0 }) });
      return report();
    }
    this.cancel();
    if (!error) show(answer);
    else if (error instanceof Refusal) refused(error);
    else throw error;
  }
}
