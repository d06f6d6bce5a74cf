// The labeller's name. It outlasts the tab, as a restart opens a new one. Starting with another --by sets it aside.
import { askText } from "./asking.js";
import { $, setText } from "./dom.js";
import { recall, remember } from "./server.js";
import { words } from "./words.js";

const GIVEN = $("by").textContent;
const KEY = `by/${GIVEN}`;

export const name = () => $("by").textContent;

setText("by", recall(KEY) ?? recall(KEY, localStorage) ?? GIVEN);
remember(KEY, name());

export function askName(onChange) {
  askText({ title: "Your name", about: `It is kept with each ${words.label}.`, text: name(), most: 100 }, (text) => {
    setText("by", text || GIVEN);
    for (const storage of [sessionStorage, localStorage]) remember(KEY, name(), storage);
    onChange();
  });
}
