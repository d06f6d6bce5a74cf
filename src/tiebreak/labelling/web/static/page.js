// Ties the keys and buttons to the desk, and draws its state.
import { Chooser } from "./chooser.js";
import { answerText, Desk } from "./desk.js";
import { $, readingPane, setText } from "./dom.js";
import { refreshGauge } from "./gauge.js";
import { openHistory } from "./history.js";
import { GLANCE_MS, watchScene } from "./pointer.js";
import { showRecent } from "./recent.js";
import { showResult } from "./result.js";
import { recall, remember } from "./server.js";
import { HAS_SIDES, toggleMarks } from "./sides.js";
import { fetchImages, showRow, showWaiting } from "./stage.js";
import { words } from "./words.js";

const SYNC_MS = 3000;
const LEASE_MS = 1000 * document.body.dataset.leaseSeconds;
const PAUSED = `Your ${words.unit}s were given back while you were away. Press any key to go on.`;
const ALL_HELD = `Other tabs or ${words.labeller}s hold every ${words.unit} that is needed now. Any that they leave will appear here.`;

let correcting = null; // a line of the history
let paused = false;
let lastActive = Date.now();
let lastRenewed = Date.now();
let focusedFor = null;
let gaugeFor = null;

const desk = new Desk(draw, { name: () => $("by").value, midAnswer: () => !correcting && $("typed").value !== "" });
const chooser = new Chooser(choose);

// The row that an answer given now would go to.
function target() {
  if (paused || desk.failure || desk.undoing) return null;
  return correcting?.card ?? desk.hand[0];
}

function choose(text, fields) {
  const card = target();
  // A key pressed just as another row took this one's place was meant for the one before.
  if (!card || (!correcting && performance.now() - desk.swappedAt < GLANCE_MS)) return false;
  const correct = correcting !== null;
  correcting = null;
  chooser.reset();
  desk.answer(card, text, { ...fields, correct, by: $("by").value });
  return true;
}

function undo() {
  if (desk.failure) return;
  correcting = null;
  chooser.reset();
  desk.undo($("by").value);
}

function correct(entry) {
  correcting = entry;
  chooser.reset();
  draw();
}

function draw() {
  const card = correcting?.card ?? desk.hand[0];
  if (paused) showWaiting("Paused", PAUSED);
  else if (card) showRow(card);
  else if (desk.result) showResult(desk.result);
  else if (desk.failure || desk.offline) showWaiting(`No ${words.unit} to show`, "");
  else if (!desk.busy) showWaiting("Waiting for the others", ALL_HELD);
  fetchImages(desk.hand);
  showRecent(desk.recent);
  if (desk.labelsUsed !== null) {
    chooser.setClasses(desk.classes, desk.keys, desk.undoneClasses);
    if (desk.version !== gaugeFor) {
      gaugeFor = desk.version;
      setText("used", desk.labelsUsed.toLocaleString("en"));
      refreshGauge(gaugeFor, onNews);
    }
    watchScene(`${target()?.row} ${desk.classes.length} ${desk.undoneClasses}`);
  }
  drawControls();
  drawTrouble();
  moveFocus();
}

// Someone else's correction can end a result.
function onNews(version) {
  if (desk.result && version !== desk.version) desk.sync();
}

function drawControls() {
  const labelling = !$("row").hidden;
  $("row").ariaBusy = !target();
  for (const id of ["chooser", "cant-tell", "new-class", "marking"]) $(id)?.toggleAttribute("hidden", !labelling);
  $("chooser").classList.toggle("blocked", !target());
  $("undo").title = desk.recent.length ? `Undo ${answerText(desk.recent[0])}` : "";
  $("cancel").hidden = !correcting;
  setText("correcting", correcting ? `Correcting “${correcting.label}”` : "");
  setText("notice", desk.notice);
  const unsaved = desk.failure || (desk.stall && desk.outbox.length);
  setText("status", unsaved ? "Not saved" : desk.outbox.length ? "Saving…" : desk.status);
  $("status").className = unsaved ? "failed" : desk.outbox.length ? "saving" : "saved";
}

function drawTrouble() {
  const job = (desk.failure || desk.stall) && desk.outbox[0];
  const what = job?.card ? `Your answer for ${words.unit} ${job.card.id}` : "Your undo";
  const cause = desk.failure ?? desk.stall ?? desk.offline;
  $("trouble").hidden = !job && (!cause || desk.result !== null);
  $("discard").hidden = !desk.failure;
  const title = desk.failure ? `${what} was not saved.` : `${what} is not saved yet.`;
  setText("trouble-title", job ? title : `No ${words.unit}s could be fetched.`);
  setText("trouble-text", cause ?? "");
  // The history waits for the same reply.
  if (desk.stall && $("history").open && !$("entries").children.length) setText("history-note", desk.stall);
}

// Focus moves only when what is on show does, and never away from a name being typed.
function moveFocus() {
  const stage = ["row", "result"].find((each) => !$(each).hidden);
  const id = desk.failure ? "retry" : stage === "row" && chooser.wantsFocus ? "typed" : stage === "row" ? readingPane().id : stage;
  const occasion = `${id} ${$("row").dataset.row} ${correcting !== null}`;
  if (occasion === focusedFor || $("history").open || document.activeElement === $("by")) return;
  focusedFor = occasion;
  if (id) $(id).focus({ preventScroll: true });
}

const actions = {
  "?": () => choose("Can't tell", { label: null }),
  u: undo,
  // Between a left and a right output, the arrow would be meant as an answer.
  ...(HAS_SIDES ? { d: toggleMarks } : { arrowleft: undo }),
  h: () => {
    chooser.backToBox();
    openHistory(correct, desk.settled);
  },
  escape: () => (correcting && !$("typed").value ? correct(null) : chooser.escape()),
};

function onKey(event) {
  const key = event.key?.toLowerCase();
  const modified = (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph");
  if (paused || modified || $("history").open) return;
  if (event.target === $("by")) {
    if (key === "enter" || key === "escape") (chooser.typing ? $("typed") : readingPane()).focus();
    return;
  }
  const passedOn = key === "escape" || (!$("typed").value && ["?", "+", "arrowleft"].includes(key));
  if (chooser.typing && !$("chooser").hidden && !passedOn) return intoBox(event);
  // A key that is held down would label rows that nobody has seen.
  if (event.repeat) return;
  if (Object.hasOwn(actions, key)) actions[key]();
  else if (!chooser.press(key)) return intoBox(event);
  event.preventDefault();
}

// Text belongs in the box, wherever a click has left the focus.
function intoBox(event) {
  if (!chooser.hasBox || event.target === $("typed") || !/^(\S|Backspace|Dead|Process)$/u.test(event.key)) return;
  $("typed").focus();
  if (event.key === "/") event.preventDefault();
}

function onActivity(event) {
  lastActive = Date.now();
  if (!paused) return;
  if (event.type === "keydown") event.preventDefault();
  paused = false;
  lastRenewed = lastActive;
  desk.hand = [];
  desk.sync();
}

// Rows stay held only while someone is there, and leave the screen before they can go to someone else.
function tick() {
  const holding = desk.hand.length > 0;
  if (!document.hidden && gaugeFor !== null) refreshGauge(null, onNews);
  if (paused || desk.busy) return;
  if (holding && Date.now() - Math.max(lastRenewed, lastActive) > LEASE_MS - 2 * SYNC_MS) {
    paused = true;
    chooser.reset(); // another row may be on show afterwards
    draw();
  } else if (holding || desk.result ? Date.now() - lastActive < 3 * SYNC_MS : !document.hidden) {
    lastRenewed = Date.now();
    desk.sync();
  }
}

addEventListener("keydown", onKey);
for (const type of ["keydown", "pointerdown", "pointermove", "wheel"]) addEventListener(type, onActivity);
addEventListener("beforeunload", (event) => desk.outbox.length && event.preventDefault());
$("cant-tell").onclick = actions["?"];
$("undo").onclick = undo;
$("open-history").onclick = actions.h;
$("cancel").onclick = () => correct(null);
$("new-class")?.addEventListener("click", () => chooser.addClass());
$("marking")?.addEventListener("click", toggleMarks);
$("retry").onclick = () => desk.retry();
$("discard").onclick = () => desk.discard();
// The name outlasts the tab, as a restart opens a new one. Starting with another --by sets it aside.
const nameKey = `by/${$("by").defaultValue}`;
$("by").value = recall(nameKey) ?? recall(nameKey, localStorage) ?? $("by").defaultValue;
remember(nameKey, $("by").value);
$("by").oninput = () => [sessionStorage, localStorage].forEach((storage) => remember(nameKey, $("by").value, storage));
setInterval(tick, SYNC_MS);
desk.sync();
