// This tab's last answers, and whether each is saved.
import { $, element } from "./dom.js";
import { named } from "./words.js";

const STATES = { saving: "Saving…", saved: "Saved", same: "No change", unsure: "Checking…", failed: "Not saved", dropped: "Not saved" };

export function showRecent(jobs) {
  const item = ({ action, card, text, state }) =>
    element(
      "li",
      {},
      element("bdi", { className: "tag" }, text),
      element("bdi", { className: "which", title: named(card) }, named(card)),
      action === "later" ? "" : element("span", { className: state }, STATES[state]),
    );
  $("recent").hidden = !jobs.length;
  $("recent-list").replaceChildren(...jobs.map(item));
}
