// One key for each grade of a short range of whole numbers. A grade in between is typed.
import { $, element } from "./dom.js";

const KEYS = JSON.parse($("chooser").dataset.gradeKeys);
// Keys this close together are one number, since nobody reads an output so fast.
const TYPING_MS = 700;

export class GradeKeys {
  exist = Object.keys(KEYS).length > 0;
  #last = null;
  #meantFor = null;

  // `type(text)` opens the box with that text in it.
  constructor(choose, type) {
    Object.assign(this, { choose, type });
  }

  buttons() {
    const button = ([key, grade]) => {
      const hint = key === `${grade}` ? [] : [element("kbd", {}, key.toUpperCase())];
      return element("button", { className: "own-key", ariaKeyShortcuts: key, onclick: () => this.#give(key) }, ...hint, `${grade}`);
    };
    const other = { id: "between", ariaKeyShortcuts: "/", title: "Type a grade such as 2.5", onclick: () => this.type("") };
    return this.exist ? [...Object.entries(KEYS).map(button), element("button", other, element("kbd", {}, "/"), "Other")] : [];
  }

  // Returns whether the key was used up.
  press(key) {
    if (!this.exist) return false;
    const last = performance.now() - this.#last?.at < TYPING_MS ? this.#last : null;
    if (last && (key === "." || key === "," || (last.key + key === "10" && KEYS.t))) this.#takeBack(last, key);
    else if (Object.hasOwn(KEYS, key)) this.#give(key);
    else if (key === "/") this.type("");
    else return false;
    return true;
  }

  // What was taken back may not be on show again, as when it was a correction.
  isForAnotherRow() {
    return this.#meantFor !== null && $("row").ariaBusy !== "true" && this.#meantFor !== $("row").dataset.row;
  }

  reset() {
    this.#last = this.#meantFor = null;
  }

  #give(key) {
    const [row, text] = [$("row").dataset.row, `${KEYS[key]}`];
    if (this.choose(text, { label: text })) this.#last = { key, row, at: performance.now() };
  }

  // Whoever types 3.5 or 10 has given a 3 or a 1 by their first key.
  #takeBack(last, key) {
    $("undo").click();
    this.type(`${KEYS[last.key]}${key}`);
    this.#meantFor = last.row;
  }
}
