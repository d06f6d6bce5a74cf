// What has been said of a row: the answers that differ, and the notes.
import { $, element } from "./dom.js";

const STATES = { open: "Open disagreement", upheld: "Upheld", changed: "Changed" };
const answer = (label, by) => element("span", {}, element("bdi", { className: "tag" }, label), " by ", element("bdi", {}, by));

// For an entry of the history.
export function saidLines({ label, by, state, settled_by: settler, others, notes }) {
  const dispute = state && [
    element("strong", { className: state }, settler ? `${STATES[state]} by ${settler}: ` : `${STATES[state]}: `),
    answer(label, by),
    " stands, against ",
    ...others.flatMap(([name, other], place) => [place ? ", " : "", answer(other, name)]),
  ];
  const note = ([name, text]) => [element("bdi", { className: "noter" }, `${name}’s note:`), " ", element("bdi", {}, text)];
  return [...(dispute ? [dispute] : []), ...notes.map(note)].map((parts) => element("span", { className: "said" }, ...parts));
}

let drawn = "";

// Beside the row on show. Unless it is being corrected, that is only one's own note, which sways nobody.
export function showSaid(entry) {
  const wanted = JSON.stringify({ ...entry, card: null });
  if (wanted === drawn) return;
  drawn = wanted;
  $("said-lines").replaceChildren(...saidLines(entry));
  $("said").hidden = !$("said-lines").children.length;
  $("uphold").hidden = entry.state !== "open";
  $("uphold").querySelector("bdi").textContent = entry.label;
}
