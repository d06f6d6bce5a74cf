// Drawing the middle of the page: a row, or the reason why there is none.
import { $, element, setText } from "./dom.js";
import { drawMore } from "./more.js";
import { picture } from "./picture.js";
import { drawSides, HAS_SIDES } from "./sides.js";
import { withCode } from "./text.js";
import { capital, words } from "./words.js";

const PROSE_CHARACTERS = 80;
let drawnRow = null;
let drawnItem = null;
let fetchedAhead = new Map();

export function show(stage) {
  for (const id of ["row", "waiting", "result"]) $(id).hidden = id !== stage;
}

export function showRow({ row, item, fields, own }) {
  show("row");
  if (row === drawnRow) return;
  drawnRow = row;
  $("row").dataset.row = row;
  if (own.length) drawOwn(own, item === drawnItem);
  // An item stays as it is, scrolled or not, while its rows follow each other.
  if (!own.length || item !== drawnItem) drawItem(row, item, fields, !own.length && fields.length === 1);
  drawnItem = item;
  drawMore();
}

function drawItem(row, id, fields, alone) {
  setText("row-id", id);
  const advice = `This study has no columns to show. Look the ${words.item} up by its id.`;
  const nothing = element("div", { className: "absent" }, advice);
  $("fields").replaceChildren(...(fields.length ? fields.map((each) => field(row, each, fields.length === 1)) : [nothing]));
  $("fields").className = alone ? "alone" : "";
  $("row").scrollTop = 0;
  startAfresh($("fields"));
}

function drawOwn(texts, sameItem) {
  if (HAS_SIDES) drawSides(texts);
  else {
    setText("own-title", sameItem ? `Another ${words.unit} for this ${words.item}` : capital(words.unit));
    $("own").replaceChildren(...withCode(texts[0]));
  }
  startAfresh($("own"));
}

function startAfresh(pane) {
  pane.scrollTop = 0;
  // Two rows in turn can look alike, so the change itself has to be seen.
  pane.animate({ opacity: [0.35, 1] }, 120);
}

function field(row, cell, wide) {
  const { name, text } = cell;
  const pictured = "place" in cell;
  const className = pictured ? "picture" : wide || text.length > PROSE_CHARACTERS || text.includes("\n") ? "prose" : "";
  const value = pictured
    ? [picture(row, cell)]
    : text
      ? withCode(text)
      : [element("span", { className: "absent" }, "empty")];
  return element("div", { className }, element("dt", {}, name), element("dd", { dir: "auto" }, ...value));
}

export function fetchImages(cards) {
  const sources = cards.flatMap((card) => card.fields.flatMap((each) => each.image ?? []));
  fetchedAhead = new Map(sources.map((src) => [src, fetchedAhead.get(src) ?? element("img", { src })]));
}

export function showWaiting(title, text) {
  show("waiting");
  setText("waiting-title", title);
  setText("waiting-text", text);
}
