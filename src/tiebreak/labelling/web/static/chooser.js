// Picking a label: one key per class, or typing where classes are many, new, or numbers.
import { $, element, readingPane } from "./dom.js";
import { GradeKeys } from "./grades.js";
import { matcher } from "./matching.js";
import { words } from "./words.js";

const { numbers, grows, naming, range } = document.body.dataset;
const NUMBERS = numbers !== undefined;
const GROWS = grows !== undefined;
const NAMING = naming !== undefined;
const [LOW, HIGH] = range ? JSON.parse(range) : [-Infinity, Infinity];
const NO_NUMBER = range ? `Type a number from ${LOW} to ${HIGH}.` : "Type a number, such as 0.5.";
const SCROLLS = { PageDown: 0.85, PageUp: -0.85, ...(NUMBERS && { ArrowDown: 0.15, ArrowUp: -0.15 }) };
const MOST_OPTIONS = 200;
const NUMBER = /^[+-]?(\d+[.,]?\d*|\.\d+)(e[+-]?\d+)?$/i;

export class Chooser {
  #classes = [];
  #drawnFor = "";
  #offered = []; // null for a class that was undone
  #match = matcher([], null);
  #keys = null;
  #adding = false;
  // Where labels are typed, letters and digits are text, wherever the focus is, until Esc makes them keys.
  #escaped = false;
  #justEscaped = false;
  #picked = false;
  #options = [];
  #active = -1;
  #grades;

  // `choose(text, fields)` returns whether the answer was taken.
  constructor(choose) {
    this.choose = choose;
    this.#grades = new GradeKeys(choose, (text) => this.#type(text));
    $("typed").oninput = () => this.#suggest();
    $("typed").onkeydown = (event) => this.#onTypedKey(event);
    $("typed").onfocus = () => this.#adding || this.backToBox();
    $("save").onclick = () => this.#submit();
    if (NUMBERS) for (const name of ["role", "aria-controls", "aria-autocomplete"]) $("typed").removeAttribute(name);
  }

  get #hasKeys() {
    return this.#keys !== null || this.#grades.exist;
  }

  // Otherwise it is the start of a name, such as +ve.
  get #plusIsAKey() {
    return GROWS && !NAMING && !this.#adding && !(this.hasBox && this.#offered.some((name) => name?.startsWith("+")));
  }

  get hasBox() {
    return !this.#hasKeys || NAMING || this.#adding;
  }

  get typing() {
    return this.#adding || (this.hasBox && !this.#escaped);
  }

  // Focus in the box would raise a phone's keyboard at someone who taps the buttons.
  get wantsFocus() {
    return this.typing && !(this.#picked && this.#keys);
  }

  setClasses(classes, keys, undone) {
    if (classes === this.#classes && `${undone} ${keys}` === this.#drawnFor) return;
    this.#classes = classes;
    this.#drawnFor = `${undone} ${keys}`;
    this.#offered = classes.map((name, place) => (undone.includes(place) ? null : name));
    this.#keys = keys;
    this.#escaped &&= keys !== null;
    this.#match = matcher(this.#offered, keys);
    const button = (key, place) => {
      if (key === null) return element("button", { hidden: true });
      const name = element("bdi", { title: classes[place] }, classes[place]);
      const ownKey = key === classes[place].toLowerCase();
      const parts = ownKey ? [name] : [element("kbd", {}, key.toUpperCase()), name];
      const properties = { className: ownKey ? "own-key" : "", ariaKeyShortcuts: key };
      return element("button", { ...properties, onclick: () => this.#pick(place) }, ...parts);
    };
    $("classes").replaceChildren(...(keys?.map(button) ?? this.#grades.buttons()));
    this.#layOut();
  }

  // Returns whether the key was used up.
  press(key) {
    const place = this.#keys?.indexOf(key) ?? -1;
    const button = [...document.querySelectorAll("#row [data-key]")].find((each) => each.dataset.key === key);
    // Where names are typed, one may start with that button's letter, which so needs its own Esc.
    const isButtonsKey = button && (!this.hasBox || this.#justEscaped);
    this.#justEscaped = false;
    if (place >= 0) this.#pick(place);
    else if (key === "+" && this.#plusIsAKey) this.addClass();
    else if (key === "/" && this.hasBox) $("typed").focus();
    else if (isButtonsKey) this.#click(button);
    else return !this.typing && this.#grades.press(key);
    return true;
  }

  #click(button) {
    button.click();
    if (this.hasBox) $("typed").focus();
  }

  addClass() {
    this.#type($("typed").value);
  }

  #type(text) {
    this.#adding = true;
    $("typed").value = text;
    this.#layOut();
    $("typed").focus();
  }

  // Esc takes one step: it empties the box, or else leaves it.
  escape() {
    const leaving = this.hasBox && !this.#adding && !$("typed").value;
    this.reset();
    this.#escaped ||= leaving;
    this.#justEscaped = leaving;
    this.#layOut();
    (this.typing ? $("typed") : readingPane()).focus();
  }

  backToBox() {
    this.#picked = false;
    if (!this.#escaped) return;
    this.#escaped = false;
    this.#layOut();
  }

  reset() {
    this.#adding = false;
    this.#grades.reset();
    // Where classes have no keys, the next answer has to be typed.
    this.#escaped &&= this.#keys !== null;
    $("typed").value = "";
    this.#layOut();
  }

  #pick(place) {
    this.#picked = true;
    if (!this.choose(this.#classes[place], { label: place })) return;
    $("classes").children[place]?.animate({ scale: [0.96, 1] }, 140);
  }

  #layOut() {
    $("typing").hidden = !this.hasBox;
    $("chooser").classList.toggle("escaped", this.hasBox && !this.typing);
    $("undo-key").textContent = this.typing ? "←" : "U";
    $("history-key").textContent = this.typing ? "Esc H" : "H";
    $("new-class")?.querySelector("kbd")?.toggleAttribute("hidden", !this.#plusIsAKey);
    for (const { dataset, firstChild } of document.querySelectorAll("#row [data-key]")) {
      firstChild.textContent = `${this.hasBox ? "Esc " : ""}${dataset.key.toUpperCase()}`;
      firstChild.hidden = this.#keys?.includes(dataset.key) ?? false;
    }
    $("typed").placeholder = this.#placeholder();
    this.#suggest();
  }

  #placeholder() {
    if (!this.typing) return "Single keys are on. Press / to type";
    if (NUMBERS) return range ? `Type a number from ${LOW} to ${HIGH}` : "Type a number";
    if (this.#adding || !this.#offered.some(Boolean)) return "Name the new class";
    if (this.#keys) return "Type a class, old or new";
    return `Type to search ${this.#offered.filter(Boolean).length.toLocaleString("en")} ${words.choices}`;
  }

  #suggest() {
    const text = $("typed").value.trim();
    const found = this.#match(text);
    const places = text || !this.#keys ? found.places.slice(0, MOST_OPTIONS) : [];
    this.#options = places.map((place) => ({ text: this.#classes[place], fields: { label: place } }));
    this.#active = text && places.length ? 0 : -1;
    if (GROWS && text && !found.exact) {
      // Enter alone adds a class only if one was asked for, or if classes are being named and none is like it.
      if (this.#adding || (NAMING && !places.length && !found.stray)) this.#active = places.length;
      else if (NAMING && !found.sure) this.#active = -1;
      this.#options.push({ text, fields: { label: text, new: true } });
    }
    $("typed").setCustomValidity("");
    this.#drawOptions();
  }

  #drawOptions() {
    const item = ({ text, fields }, place) => {
      const properties = { id: `option-${place}`, role: "option", ariaSelected: place === this.#active };
      const name = element("bdi", {}, text);
      const parts = fields.new ? ["Add “", name, "” as a new class"] : [name];
      const onclick = () => this.#submit(place);
      return element("li", { ...properties, onclick, className: fields.new ? "new" : "" }, ...parts);
    };
    $("options").replaceChildren(...this.#options.map(item));
    const many = !this.#keys && this.#classes.length > 0;
    $("options").hidden = NUMBERS;
    $("options").className = many ? "" : "few";
    $("options").children[Math.max(this.#active, 0)]?.scrollIntoView({ block: "nearest" });
    $("typed").ariaExpanded = NUMBERS ? null : this.#options.length > 0;
    $("typed").setAttribute("aria-activedescendant", this.#active < 0 ? "" : `option-${this.#active}`);
  }

  #submit(place = this.#active) {
    const text = $("typed").value.trim();
    const value = NUMBERS && NUMBER.test(text) ? Number(text.replace(",", ".")) : NaN;
    const chosen = value >= LOW && value <= HIGH ? { text, fields: { label: text } } : this.#options[place];
    if (this.#grades.isForAnotherRow()) return this.escape();
    if (chosen) return this.choose(chosen.text, chosen.fields);
    const noMatch =
      this.#options.length > 1
        ? "That may be a class on offer or a new one. Choose with ↓, and press Enter."
        : `No ${words.choice} matches.${GROWS ? " To add this one, press ↓ and then Enter." : ""}`;
    $("typed").setCustomValidity(NUMBERS ? NO_NUMBER : text ? noMatch : `Type a ${words.choice}.`);
    $("typed").reportValidity();
  }

  #onTypedKey(event) {
    const count = this.#options.length;
    if (event.isComposing) return;
    if (event.key === "Enter") {
      if (!event.repeat) this.#submit();
    } else if (Object.hasOwn(SCROLLS, event.key)) {
      readingPane().scrollBy(0, SCROLLS[event.key] * readingPane().clientHeight);
    } else if (event.key === "ArrowDown" || event.key === "ArrowUp") {
      const next = event.key === "ArrowDown" ? this.#active + 1 : Math.max(this.#active, 0) + count - 1;
      if (count) this.#active = next % count;
      this.#drawOptions();
    } else return;
    event.preventDefault();
    event.stopPropagation();
  }
}
