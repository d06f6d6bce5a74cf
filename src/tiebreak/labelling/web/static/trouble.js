// Whether the answers are saved, and what stands in the way.
import { $, setText } from "./dom.js";
import { inSentence, words } from "./words.js";

export function showSaving(desk) {
  const stuck = (desk.failure || desk.stall) && desk.outbox[0];
  const state = stuck ? (desk.unsure ? "unsure" : "failed") : desk.outbox.length ? "saving" : "saved";
  setText("status", { unsure: "Checking…", failed: "Not saved", saving: "Saving…", saved: desk.status }[state]);
  $("status").className = state;

  const cause = desk.failure ?? desk.stall ?? desk.offline;
  const what = stuck?.card ? `Your ${stuck.action === "note" ? "note" : "answer"} for ${inSentence(stuck.card)}` : "Your undo";
  const title = desk.unsure ? `${what} may not be saved yet.` : `${what} was not saved.`;
  $("trouble").hidden = !stuck && (!cause || desk.result !== null);
  // What may be in the study cannot be discarded, only undone once the server has said so.
  $("discard").hidden = !desk.failure || desk.unsure;
  setText("trouble-title", stuck ? title : `No ${words.unit}s could be fetched.`);
  setText("trouble-text", desk.unsure ? `${cause} This tab keeps it and goes on trying.` : (cause ?? ""));
  // The history waits for the same reply.
  if (desk.stall && $("history").open && !$("entries").children.length) setText("history-note", desk.stall);
}
