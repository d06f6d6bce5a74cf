// Two outputs next to each other, with what differs between them marked if the labeller likes.
import { markDifferences } from "./differences.js";
import { $ } from "./dom.js";
import { recall, remember } from "./server.js";
import { passage } from "./turns.js";

export const HAS_SIDES = $("marking") !== null;
let drawn = [];
let marking = recall("marking") === "on";

export function drawSides(outputs = drawn) {
  drawn = outputs;
  const panes = [...$("own").children];
  outputs.forEach((turns, side) => panes[side].replaceChildren(...passage(turns)));
  $("marking").ariaPressed = marking;
  if (marking) markDifferences(panes);
}

export function toggleMarks() {
  marking = !marking;
  remember("marking", marking ? "on" : "off");
  drawSides();
}
