// Users' text, with its code in a fixed-width font. Every character stays, and none is read as markup.
import { element } from "./dom.js";

const FENCED = /(^[ \t]*```[^]*?(?:\n[ \t]*```.*\n?|$(?![^])))/m;
// An indented line that is not an entry of a list.
const INDENTED = /^(?:\t| {2})[ \t]*(?![-*•] |\d+[.)] )\S/m;

export function withCode(text) {
  const code = (part) => element("code", { dir: "ltr" }, part);
  const parts = text.split(FENCED);
  if (parts.length === 1 && text.includes("\n") && INDENTED.test(text)) return [code(text)];
  return parts.map((part, place) => (place % 2 ? code(part) : part));
}
