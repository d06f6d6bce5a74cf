// Drawing the middle of the page: a row, or the reason why there is none.
import { $, element, setText } from "./dom.js";
import { drawMore } from "./more.js";
import { picture } from "./picture.js";
import { drawRubric } from "./rubric.js";
import { drawSides, HAS_SIDES } from "./sides.js";
import { isRaw, toggleRaw } from "./text.js";
import { openAtLastQuestion, passage } from "./turns.js";
import { capital, words } from "./words.js";

const PROSE_CHARACTERS = 80;
let drawn = null;
let fetchedAhead = new Map();

export function show(stage) {
  for (const id of ["row", "waiting", "result"]) $(id).hidden = id !== stage;
}

export function showRow(card) {
  show("row");
  if (card.row === drawn?.row) return;
  const sameItem = card.own.length > 0 && card.item === drawn?.item;
  drawn = card;
  $("row").dataset.row = card.row;
  if (card.own.length && !HAS_SIDES) {
    setText("own-title", sameItem ? `Another ${words.unit} for this ${words.item}` : capital(words.unit));
  }
  // An item stays as it is, scrolled or not, while its rows follow each other.
  const panes = [!sameItem && drawItem(card), drawOwn(card)].filter(Boolean);
  for (const pane of panes) {
    openAtLastQuestion(pane);
    // Two rows in turn can look alike, so the change itself has to be seen.
    pane.animate({ opacity: [0.35, 1] }, 120);
  }
  drawMore();
}

function drawItem({ row, item, fields, own }) {
  setText("row-id", item);
  const advice = `This study has no columns to show. Look the ${words.item} up by its id.`;
  const nothing = element("div", { className: "absent" }, advice);
  $("fields").replaceChildren(...(fields.length ? fields.map((each) => field(row, each, fields.length === 1)) : [nothing]));
  $("fields").classList.toggle("alone", !own.length && fields.length === 1);
  $("item").hidden = own.length > 0 && !fields.length;
  return $("fields");
}

function drawOwn({ own_turns: outputs }) {
  if (HAS_SIDES) drawSides(outputs);
  else $("own")?.replaceChildren(...passage(outputs[0]));
  return $("own");
}

function field(row, cell, wide) {
  const { name, text = "", turns } = cell;
  const pictured = "place" in cell;
  const isLong = wide || text.length > PROSE_CHARACTERS || text.includes("\n") || turns?.[0].role;
  const value = pictured ? [picture(row, cell)] : text ? passage(turns) : [element("span", { className: "absent" }, "empty")];
  const className = pictured ? "picture" : isLong ? "prose" : "";
  const size = text.length > 3 * PROSE_CHARACTERS ? "long" : "";
  return element("div", { className }, element("dt", {}, name), element("dd", { className: size }, ...value));
}

$("raw").ariaPressed = isRaw();
$("raw").onclick = () => {
  toggleRaw();
  $("raw").ariaPressed = isRaw();
  if (!drawn) return;
  for (const pane of [drawItem(drawn), drawOwn(drawn)]) if (pane?.querySelector(".turn")) openAtLastQuestion(pane);
  drawRubric();
  drawMore();
};

export function fetchImages(cards) {
  const sources = cards.flatMap((card) => card.fields.flatMap((each) => each.image ?? []));
  fetchedAhead = new Map(sources.map((src) => [src, fetchedAhead.get(src) ?? element("img", { src })]));
}

export function showWaiting(title, text) {
  show("waiting");
  setText("waiting-title", title);
  setText("waiting-text", text);
}
