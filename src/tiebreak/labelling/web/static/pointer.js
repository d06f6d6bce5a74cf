// A click counts only once its labeller can have seen what it lands on.

// Longer than the two taps of a double tap are apart, and shorter than anyone takes to judge a row.
export const GLANCE_MS = 400;
const ANSWERING = "#classes button, #options li, #save, #cant-tell, #undo, #entries button";
let scene = null;
let changedAt = -Infinity;

// `now` says what is on show, and whatever decides where the buttons are.
export function watchScene(now) {
  if (scene !== null && now !== scene) changedAt = performance.now();
  scene = now;
}

function screen(event) {
  // A detail of 0 is a click made by keyboard. 2 is a double click, however slow the system allows it to be.
  const unseen = event.detail === 2 || (event.detail > 0 && performance.now() - changedAt < GLANCE_MS);
  if (unseen && event.target.closest(ANSWERING)) event.stopPropagation();
}

addEventListener("click", screen, { capture: true });
