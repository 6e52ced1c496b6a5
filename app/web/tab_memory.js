// What the tab remembers across a reload: the key, and the questions that have no answer yet.

// Two services behind one host must not be sent each other's keys.
const PREFIX = `tablewright ${location.pathname} `;

// Firefox fails a page's requests as a reload begins, which must not count as the end of their questions.
let isLeaving = false;
addEventListener("beforeunload", () => (isLeaving = true));
for (const sign of ["pageshow", "pointerdown", "keydown"])
  addEventListener(sign, () => (isLeaving = false), true);

export const kept = (name) => JSON.parse(sessionStorage.getItem(PREFIX + name));

export function keep(name, value) {
  if (!isLeaving) sessionStorage.setItem(PREFIX + name, JSON.stringify(value));
}

export function forgetAll() {
  for (const name of Object.keys(sessionStorage))
    if (name.startsWith(PREFIX)) sessionStorage.removeItem(name);
}
