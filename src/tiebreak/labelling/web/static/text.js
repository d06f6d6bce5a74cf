// A cell's text, formatted or raw. The server's HTML is the only markup: in it, users' text is escaped.
import { setDirections } from "./direction.js";
import { element } from "./dom.js";
import { typeset } from "./maths.js";
import { recall, remember } from "./server.js";

const PARAGRAPH_END = /(?<=\n\n)(?!\n)/;
const MOST_PARAGRAPHS = 2000;
let raw = recall("raw") === "on";

export const isRaw = () => raw;

export function toggleRaw() {
  raw = !raw;
  remember("raw", raw ? "on" : "off");
}

export function textBlock({ text, html, is_data: isData }) {
  const asWritten = raw || isData || html === null;
  const block = element("div", { className: asWritten ? "text raw" : "text" });
  if (asWritten) {
    const paragraphs = text.split(PARAGRAPH_END);
    block.append(...(paragraphs.length > MOST_PARAGRAPHS ? [text] : paragraphs).map((each) => element("p", {}, each)));
  } else {
    block.innerHTML = html;
    typeset(block);
  }
  if (!isData) setDirections(block);
  return block;
}
