// The list of labels given so far, from which one can be picked to correct.
import { $, element, setText } from "./dom.js";
import { postWatched } from "./server.js";
import { named, words } from "./words.js";

const when = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric", hour: "numeric", minute: "2-digit" });

// It waits for `saved`, so that the answers just given are in it.
export function openHistory(onPick, saved) {
  $("entries").replaceChildren();
  $("older").onclick = () => load(onPick);
  setText("history-note", "Loading…");
  $("older").hidden = true;
  $("history").showModal();
  saved.then(() => load(onPick));
}

async function load(onPick) {
  $("older").hidden = true;
  try {
    const skip = $("entries").children.length;
    const { entries, total } = await postWatched("history", { skip }, (why) => setText("history-note", why));
    if (skip !== $("entries").children.length) return; // it was closed and opened again meanwhile
    const buttons = entries.map((entry) => button(entry, onPick));
    $("entries").append(...buttons);
    buttons[0]?.focus();
    $("older").hidden = $("entries").children.length >= total;
    const { unit, label } = words;
    setText("history-note", total ? `Pick any ${unit} to correct its ${label}.` : `No ${unit} has a ${label} yet.`);
  } catch (error) {
    setText("history-note", error.message);
  }
}

function button(entry, onPick) {
  const { card, summary, label, by, at } = entry;
  const image = card.fields.find((field) => field.image);
  const onclick = () => {
    $("history").close();
    onPick(entry);
  };
  return element(
    "button",
    { onclick },
    image ? element("img", { src: image.image, alt: "", loading: "lazy", onerror: ({ target }) => target.remove() }) : "",
    element(
      "span",
      { className: "what" },
      element("bdi", {}, summary || named(card)),
      element("small", {}, summary ? `${named(card)} · ` : "", element("bdi", {}, by), ` · ${when.format(new Date(at))}`),
    ),
    element("bdi", { className: "tag" }, label),
  );
}

$("close-history").onclick = () => $("history").close();
$("history").onkeydown = (event) => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step) return;
  event.preventDefault();
  const stops = [...$("entries").children, $("older")];
  stops[stops.indexOf(document.activeElement) + step]?.focus();
};
