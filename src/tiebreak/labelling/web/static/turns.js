// A cell as the turns of a conversation, or as one text.
import { element } from "./dom.js";
import { textBlock } from "./text.js";
import { capital } from "./words.js";

const OF_A_TOOL = /^(call|result|error) (?:of )?(.*)$/;
const HEADINGS = { call: "Calls ", result: "Result of ", error: "Error from " };

// A pane that changes size goes back to the question, unless its reader has scrolled away from that.
const openedAt = new WeakMap();
const sizes = new ResizeObserver((changes) => {
  for (const { target } of changes) {
    const expected = Math.min(openedAt.get(target), target.scrollHeight - target.clientHeight);
    if (Math.abs(target.scrollTop - expected) < 2) openAtLastQuestion(target);
  }
});

// A conversation is in two parts: before its last question, and from there on.
export function passage(turns) {
  if (!turns[0].role) return [textBlock(turns[0])];
  const last = Math.max(turns.findLastIndex(({ role }) => role === "user"), 0);
  const part = (className, own) => element("div", { className }, ...own.map(turn));
  return [part("earlier", turns.slice(0, last)), part("latest", turns.slice(last))];
}

export function openAtLastQuestion(pane) {
  pane.scrollTop = 0;
  sizes.observe(pane);
  const latest = pane.querySelector(".earlier:not(:empty) + .latest");
  if (!latest) return;
  const margin = parseFloat(getComputedStyle(latest).scrollMarginTop);
  pane.scrollTop = latest.getBoundingClientRect().top - pane.getBoundingClientRect().top - margin;
  openedAt.set(pane, pane.scrollTop);
}

function turn(said) {
  const [, event, tool] = said.role.match(OF_A_TOOL) ?? [];
  const heading = event ? [HEADINGS[event], element("code", {}, tool)] : [capital(said.role)];
  const text = textBlock(event === "call" ? { ...said, text: said.text.replace(/^\n/, "") } : said);
  const node = element("div", { className: "turn" }, element("p", { className: "role" }, ...heading), "\n", text, "\n");
  node.dataset.role = event ?? said.role;
  return node;
}
