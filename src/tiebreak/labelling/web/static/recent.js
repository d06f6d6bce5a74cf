// This tab's last answers, and whether each is saved.
import { $, element } from "./dom.js";
import { named } from "./words.js";

export function showRecent(jobs) {
  const words = { saving: "Saving…", saved: "Saved", same: "No change", failed: "Not saved", dropped: "Not saved" };
  const item = ({ card, text, state }) =>
    element(
      "li",
      {},
      element("bdi", { className: "tag" }, text),
      element("bdi", { className: "which" }, named(card)),
      element("span", { className: state }, words[state]),
    );
  $("recent").hidden = !jobs.length;
  $("recent-list").replaceChildren(...jobs.map(item));
}
