// Talking to the server, and what a tab keeps across a reload.
const { study } = document.body.dataset;
const STALL_SECONDS = 15;
const STALLED = `The server has not answered for ${STALL_SECONDS} seconds. It may be busy; check that tiebreak label is still running.`;

export const recall = (name, storage = sessionStorage) => JSON.parse(storage.getItem(`${study}/${name}`));
export const remember = (name, value, storage = sessionStorage) =>
  storage.setItem(`${study}/${name}`, JSON.stringify(value));

// The seat is in storage only while the page is away. A duplicated tab copies the storage, finds no
// seat there, and so gets rows of its own.
export const seat = recall("seat") ?? crypto.getRandomValues(new Uint32Array(3)).join("x");
remember("seat", null);
addEventListener("pageshow", () => remember("seat", null));
addEventListener("pagehide", () => {
  remember("seat", seat);
  post("leave").catch(() => {});
});

let waiting = new AbortController();

// Stop waiting for every reply. Any request may be sent twice.
export function giveUp() {
  waiting.abort();
  waiting = new AbortController();
}

// Like `post`, but `onStall` hears why if the reply is long in coming. A late reply still counts.
export async function postWatched(action, fields, onStall) {
  const timer = setTimeout(onStall, 1000 * STALL_SECONDS, STALLED);
  try {
    return await post(action, fields);
  } finally {
    clearTimeout(timer);
  }
}

export async function post(action, fields = {}) {
  const response = await fetch(`/api/${action}`, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ study, seat, ...fields }),
    keepalive: action === "leave",
    signal: waiting.signal,
  }).catch(() => {
    throw new Error("The server does not answer. Check that tiebreak label is still running.");
  });
  if (response.ok) return response.json();
  throw Object.assign(new Error(await response.text()), { status: response.status });
}
