// Ties the keys and buttons to the desk, and draws its state.
import { askText } from "./asking.js";
import { Chooser } from "./chooser.js";
import { answerText, Desk } from "./desk.js";
import { $, readingPane, setText } from "./dom.js";
import { refreshGauge } from "./gauge.js";
import { rowIsUnseen, watchScene } from "./glance.js";
import { openHistory } from "./history.js";
import { refreshHolders } from "./holders.js";
import { bindKeys } from "./keys.js";
import { askName, name } from "./name.js";
import { Presence } from "./presence.js";
import { showRecent } from "./recent.js";
import { showResult } from "./result.js";
import { showSaid } from "./said.js";
import { HAS_SIDES, toggleMarks } from "./sides.js";
import { fetchImages, showRow, showWaiting } from "./stage.js";
import { showSaving } from "./trouble.js";
import { named, words } from "./words.js";

const PAUSED = `Your ${words.unit}s were given back while you were away. Press any key to go on.`;
const ALL_HELD = `The study has no other ${words.unit} to give out for now. Wait for these, or release them and ${words.label} them here.`;
const TOO_SOON = `That key came too soon after the ${words.unit} appeared, so it was ignored.`;

let correcting = null; // an entry of the history
let focusedFor = null;
let gaugeFor = null;

const desk = new Desk(draw, { name, midAnswer: () => !correcting && ($("typed").value !== "" || $("asking").open) });
const chooser = new Chooser(choose);
const presence = new Presence(desk, { onPause: () => correct(null), onLook });
const isClassKey = (key) => desk.keys?.includes(key) ?? false;

// The row that an answer given now would go to.
function target() {
  if (presence.paused || desk.failure || desk.undoing) return null;
  return correcting?.card ?? desk.hand[0];
}

// Whoever has typed an answer has had the time to look.
function seenTarget() {
  if (!target() || !rowIsUnseen() || $("typed").value) return target();
  desk.tell(TOO_SOON);
}

function choose(text, fields) {
  const card = seenTarget();
  if (!card) return false;
  const correction = correcting && { correct: true, seen: correcting.seen };
  correcting = null;
  chooser.reset();
  desk.answer(card, text, { ...fields, ...correction });
  return true;
}

function putOff() {
  const card = !correcting && seenTarget();
  if (!card) return;
  chooser.reset();
  desk.putOff(card);
}

function note() {
  const card = target();
  const most = Number(document.body.dataset.noteCharacters);
  if (card) askText({ title: "Your note", about: named(card), text: card.note, most }, (text) => desk.note(card, text));
}

function undo() {
  if (desk.failure) return;
  correcting = null;
  chooser.reset();
  desk.undo();
}

function correct(entry) {
  correcting = entry;
  chooser.reset();
  draw();
}

function lookBack(disputed) {
  chooser.backToBox();
  openHistory({ disputed, onPick: correct, saved: desk.settled });
}

function draw() {
  const card = presence.paused ? null : (correcting?.card ?? desk.hand[0]);
  const mustWait = !(card || presence.paused || desk.result || desk.failure || desk.offline);
  if (presence.paused) showWaiting("Paused", PAUSED);
  else if (card) showRow(card);
  else if (desk.result) showResult(desk.result);
  else if (!mustWait) showWaiting(`No ${words.unit} to show`, "");
  else if (!desk.busy) {
    showWaiting("Waiting for the others", ALL_HELD);
    refreshHolders(onRelease);
  }
  $("waiting").classList.toggle("for-others", mustWait);
  const notes = [...(correcting?.notes.filter(([by]) => by !== name()) ?? []), ...(card?.note ? [[name(), card.note]] : [])];
  showSaid(card ? { ...correcting, notes } : { notes: [] });
  fetchImages(desk.hand);
  showRecent(desk.recent);
  if (desk.labelsUsed !== null) {
    chooser.setClasses(desk.classes, desk.keys, desk.undoneClasses);
    if (desk.version !== gaugeFor) {
      gaugeFor = desk.version;
      setText("used", desk.labelsUsed.toLocaleString("en"));
      refreshGauge(gaugeFor, onNews);
    }
    watchScene({ row: target()?.row, buttons: `${desk.classes.length} ${desk.undoneClasses}` });
  }
  drawControls();
  showSaving(desk);
  moveFocus();
}

function onLook() {
  if (gaugeFor === null) return;
  refreshGauge(null, onNews);
  if (desk.hand.length) refreshHolders(onRelease);
}

// Someone else's correction can end a result.
function onNews(version) {
  if (desk.result && version !== desk.version) desk.sync();
}

function onRelease(notice) {
  desk.tell(notice);
  desk.sync();
}

function drawControls() {
  const labelling = !$("row").hidden;
  $("row").ariaBusy = !target();
  for (const id of ["chooser", "cant-tell", "later", "open-note", "new-class", "marking"]) $(id)?.toggleAttribute("hidden", !labelling);
  for (const hint of document.querySelectorAll("kbd.letter")) hint.hidden = isClassKey(hint.textContent.toLowerCase());
  for (const count of document.querySelectorAll("nav .count")) count.textContent = desk.disagreements || "";
  $("chooser").classList.toggle("blocked", !target());
  $("later").disabled = correcting !== null;
  $("undo").title = desk.recent.length ? `Undo ${answerText(desk.recent[0])}` : "";
  $("cancel").hidden = !correcting;
  setText("correcting", correcting ? `Correcting “${correcting.label}”` : "");
  setText("notice", desk.notice);
}

// Focus moves only when what is on show does, or a dialog has closed.
function moveFocus() {
  const stage = ["row", "result"].find((each) => !$(each).hidden);
  const id = desk.failure ? "retry" : stage === "row" && chooser.wantsFocus ? "typed" : stage === "row" ? readingPane().id : stage;
  const occasion = `${id} ${$("row").dataset.row} ${correcting !== null}`;
  if (occasion === focusedFor || document.querySelector("dialog[open]")) return;
  focusedFor = occasion;
  if (id) $(id).focus({ preventScroll: true });
}

const actions = {
  "?": () => choose("Can't tell", { label: null }),
  l: putOff,
  n: note,
  u: undo,
  // Between a left and a right output, the arrow would be meant as an answer.
  ...(HAS_SIDES ? { d: toggleMarks } : { arrowleft: undo }),
  h: () => lookBack(false),
  q: () => lookBack(true),
  escape: () => (correcting && !$("typed").value ? correct(null) : chooser.escape()),
};
bindKeys(actions, chooser, isClassKey);

const buttons = {
  "cant-tell": actions["?"],
  later: putOff,
  undo,
  "open-note": note,
  "open-history": actions.h,
  "open-queue": actions.q,
  uphold: () => choose(correcting.label, { label: correcting.same }),
  cancel: () => correct(null),
  "new-class": () => chooser.addClass(),
  marking: toggleMarks,
  by: () => askName(() => desk.sync()),
  retry: () => desk.retry(),
  discard: () => desk.discard(),
};
for (const [id, action] of Object.entries(buttons)) $(id)?.addEventListener("click", action);
$("menu").addEventListener("click", () => $("menu").togglePopover(false), { capture: true });
$("asking").onclose = () => {
  focusedFor = null;
  moveFocus();
};
addEventListener("beforeunload", (event) => desk.outbox.length && event.preventDefault());
desk.sync();
