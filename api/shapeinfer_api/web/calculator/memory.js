// Where a visit starts: with the type that the browser last had open, and so in its framework.
const KEY = "shapeinfer.type";
const IMAGE = "shape.0=1, 3, 224, 224&dtype.0=float32";
const FIRST_VISIT = [
  `type=Conv2d&domain=torch&${IMAGE}&p.in_channels=3&p.out_channels=64&p.kernel_size=7&p.stride=2&p.padding=3`,
  "type=Convolution&domain=ie",
];

/** The states to try in turn, since a plugin may not be installed. */
export function firstStates() {
  const states = FIRST_VISIT.map((text) => new URLSearchParams(text));
  const last = lastType();
  const isSame = (key) => last.get(key) === states[0].get(key);
  return last.has("type") && !["type", "domain"].every(isSame) ? [last, ...states] : states;
}

function lastType() {
  try {
    return new URLSearchParams(localStorage.getItem(KEY) ?? "");
  } catch {
    return new URLSearchParams(); // a browser may refuse storage
  }
}

export function rememberType({ name, domain }) {
  try {
    localStorage.setItem(KEY, new URLSearchParams({ type: name, domain }));
  } catch {
    // Then each visit is a first one.
  }
}
