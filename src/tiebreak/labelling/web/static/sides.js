// Two outputs next to each other, with what differs between them marked if the labeller likes.
import { markDifferences } from "./differences.js";
import { $ } from "./dom.js";
import { recall, remember } from "./server.js";
import { withCode } from "./text.js";

export const HAS_SIDES = $("marking") !== null;
let drawn = [];
let marking = recall("marking") === "on";

export function drawSides(texts = drawn) {
  drawn = texts;
  const panes = [...$("own").children];
  texts.forEach((text, side) => panes[side].replaceChildren(...withCode(text)));
  $("marking").ariaPressed = marking;
  if (marking) markDifferences(panes);
}

export function toggleMarks() {
  marking = !marking;
  remember("marking", marking ? "on" : "off");
  drawSides();
}
