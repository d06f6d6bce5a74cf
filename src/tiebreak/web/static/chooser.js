// Picking a label: one key per class, or typing where classes are many, new, or numbers.
import { $, element, readingPane } from "./dom.js";
import { words } from "./words.js";

const { numbers, grows, range } = document.body.dataset;
const NUMBERS = numbers !== undefined;
const GROWS = grows !== undefined;
const [LOW, HIGH] = range ? JSON.parse(range) : [-Infinity, Infinity];
const NO_NUMBER = range ? `Type a number from ${LOW} to ${HIGH}.` : "Type a number, such as 0.5.";
const SCROLLS = { PageDown: 0.85, PageUp: -0.85, ...(NUMBERS && { ArrowDown: 0.15, ArrowUp: -0.15 }) };
const MOST_OPTIONS = 200;
const NUMBER = /^[+-]?(\d+[.,]?\d*|\.\d+)(e[+-]?\d+)?$/i;

export class Chooser {
  #classes = [];
  #lowered = [];
  #keys = null;
  #adding = false;
  // Whoever began by typing names will go on, and their letters must not turn into keys such as undo.
  #naming = false;
  #options = [];
  #active = -1;

  // `choose(text, fields)` returns whether the answer was taken.
  constructor(choose) {
    this.choose = choose;
    $("typed").oninput = () => this.#suggest();
    $("typed").onkeydown = (event) => this.#onTypedKey(event);
    $("save").onclick = () => this.#submit();
    if (NUMBERS) for (const name of ["role", "aria-controls", "aria-autocomplete"]) $("typed").removeAttribute(name);
  }

  get typing() {
    return !this.#keys || this.#adding || this.#naming;
  }

  setClasses(classes, keys) {
    if (classes === this.#classes) return;
    this.#classes = classes;
    this.#lowered = classes.map((name) => name.toLowerCase());
    this.#naming = !classes.length || (this.#naming && keys !== null);
    this.#keys = keys;
    const button = (key, place) => {
      const name = element("bdi", { title: classes[place] }, classes[place]);
      const ownKey = key === this.#lowered[place];
      const parts = ownKey ? [name] : [element("kbd", {}, key.toUpperCase()), name];
      const properties = { className: ownKey ? "own-key" : "", ariaKeyShortcuts: key };
      return element("button", { ...properties, onclick: () => this.#pick(place) }, ...parts);
    };
    $("classes").replaceChildren(...(keys ?? []).map(button));
    this.#layOut();
  }

  press(key) {
    const place = this.#keys?.indexOf(key) ?? -1;
    if (place >= 0) this.#pick(place);
    else if (key === "+" && GROWS) this.addClass();
    else if (key === "/" && this.typing) $("typed").focus();
    else return false;
    return true;
  }

  addClass() {
    this.#adding = true;
    this.#layOut();
    $("typed").focus();
  }

  reset() {
    this.#adding = false;
    $("typed").value = "";
    this.#layOut();
  }

  #pick(place) {
    this.#naming = false;
    if (!this.choose(this.#classes[place], { label: place })) return this.#layOut();
    $("classes").children[place]?.animate({ scale: [0.96, 1] }, 140);
  }

  #layOut() {
    $("typing").hidden = !this.typing;
    $("undo-key").textContent = this.typing ? "←" : "U";
    $("history-key").textContent = this.typing ? "Esc H" : "H";
    $("typed").placeholder = NUMBERS
      ? "Type a number"
      : this.#adding || !this.#classes.length
        ? "Name the new class"
        : this.#naming
          ? "Name its class, or press its number"
          : `Type to search ${this.#classes.length.toLocaleString("en")} ${words.choices}`;
    this.#suggest();
  }

  #suggest() {
    const text = $("typed").value.trim();
    const query = text.toLowerCase();
    const ranks = [[], [], []];
    if (query || !this.#keys) {
      this.#lowered.forEach((name, place) => {
        if (name.includes(query)) ranks[name === query ? 0 : name.startsWith(query) ? 1 : 2].push(place);
      });
    }
    const places = ranks.flat().slice(0, MOST_OPTIONS);
    this.#options = places.map((place) => ({ text: this.#classes[place], fields: { label: place } }));
    this.#active = query && places.length ? 0 : -1;
    if (GROWS && text && !ranks[0].length) {
      // Unless a new class was asked for, this has to be selected, so that a typo does not become one.
      if (this.#adding || this.#naming) this.#active = places.length;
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
    $("options").hidden = !many && !this.#options.length;
    $("options").className = many ? "" : "few";
    $("options").children[Math.max(this.#active, 0)]?.scrollIntoView({ block: "nearest" });
    $("typed").ariaExpanded = NUMBERS ? null : !$("options").hidden;
    $("typed").setAttribute("aria-activedescendant", this.#active < 0 ? "" : `option-${this.#active}`);
  }

  #submit(place = this.#active) {
    const text = $("typed").value.trim();
    const value = NUMBERS && NUMBER.test(text) ? Number(text.replace(",", ".")) : NaN;
    const chosen = value >= LOW && value <= HIGH ? { text, fields: { label: text } } : this.#options[place];
    if (chosen) return this.choose(chosen.text, chosen.fields);
    const noMatch = `No ${words.choice} matches.${GROWS ? " To add this one, press ↓ and then Enter." : ""}`;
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
    } else if (this.#naming && !$("typed").value && /^\d$/.test(event.key) && this.#keys?.includes(event.key)) {
      if (!event.repeat) this.press(event.key);
    } else if (event.key === "Escape") {
      this.#naming = !this.#classes.length;
      this.reset();
      readingPane().focus();
    } else return;
    event.preventDefault();
    event.stopPropagation();
  }
}
