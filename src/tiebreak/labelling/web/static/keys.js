// Sending each key to an action, to the chooser, or into its box.
import { $ } from "./dom.js";

// While the box is empty, these work even where labels are typed.
const PAST_THE_BOX = ["?", "+", "arrowleft"];

// A class named by a letter keeps that key, even where `actions` has it: N is "no" before it is a note.
export function bindKeys(actions, chooser, isClassKey) {
  // Text belongs in the box, wherever a click has left the focus.
  function intoBox(event) {
    if (!chooser.hasBox || event.target === $("typed") || !/^(\S|Backspace|Dead|Process)$/u.test(event.key)) return;
    $("typed").focus();
    if (event.key === "/") event.preventDefault();
  }

  addEventListener("keydown", (event) => {
    const key = event.key?.toLowerCase();
    const modified = (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph");
    if (modified || document.querySelector("dialog[open]") || (key === "escape" && $("menu").matches(":popover-open"))) return;
    const passedOn = key === "escape" || (!$("typed").value && PAST_THE_BOX.includes(key));
    if (chooser.typing && !$("chooser").hidden && !passedOn) return intoBox(event);
    // A key that is held down would label rows that nobody has seen.
    if (event.repeat) return;
    if (Object.hasOwn(actions, key) && !isClassKey(key)) actions[key]();
    else if (!chooser.press(key)) return intoBox(event);
    event.preventDefault();
  });
}
