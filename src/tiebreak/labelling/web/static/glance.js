// An answer counts only once its labeller can have seen what it lands on.

// Longer than the two taps of a double tap are apart, and shorter than anyone takes to judge a row.
const CLICK_MS = 400;
// Longer than a key takes to bounce, and no longer than it takes to react to anything at all.
const KEY_MS = 200;
const ANSWERING = "#classes button, #options li, #save, #cant-tell, #later, #undo, #uphold, #entries button";
const scene = { row: null, buttons: null };
const changedAt = { row: -Infinity, buttons: -Infinity };

// `now` has the `row` on show, and whatever decides where the `buttons` are.
export function watchScene(now) {
  for (const part in now) {
    if (scene[part] !== null && now[part] !== scene[part]) changedAt[part] = performance.now();
    scene[part] = now[part];
  }
}

export const rowIsUnseen = () => performance.now() - changedAt.row < KEY_MS;

function screen(event) {
  const age = performance.now() - Math.max(changedAt.row, changedAt.buttons);
  // A detail of 0 is a click made by keyboard. 2 is a double click, however slow the system allows it to be.
  const unseen = event.detail === 2 || (event.detail > 0 && age < CLICK_MS);
  if (unseen && event.target.closest(ANSWERING)) event.stopPropagation();
}

addEventListener("click", screen, { capture: true });
