// The study's instructions, above the row. They start open where there is room, and stay as they were left.
import { $ } from "./dom.js";
import { recall, remember } from "./server.js";
import { passage } from "./turns.js";

function show(open) {
  $("rubric").hidden = !open;
  $("instructions").ariaExpanded = open;
}

export function drawRubric() {
  $("rubric-text")?.replaceChildren(...passage(JSON.parse($("rubric").dataset.turns)));
}

if ($("rubric")) {
  drawRubric();
  show(recall("rubric") ?? matchMedia("(min-height: 32rem)").matches);
  $("instructions").onclick = () => {
    show($("rubric").hidden);
    remember("rubric", !$("rubric").hidden);
  };
}
