// The labels given so far, or the queue of those in dispute. One can be picked to correct or to settle.
import { $, element, setText } from "./dom.js";
import { saidLines } from "./said.js";
import { postWatched } from "./server.js";
import { named, when, words } from "./words.js";

const { unit, label } = words;
const HISTORY = { title: "History", some: `Pick any ${unit} to correct its ${label}.`, none: `No ${unit} has a ${label} yet.` };
const QUEUE = { title: "Disagreements", some: `Pick one to uphold or change its ${label}.`, none: "None is open." };
let opened = null;
let loading = Promise.resolve();
let turn = 0;

// It waits for `saved`, so that the answers just given are in it.
export function openHistory({ disputed, onPick, saved }) {
  opened = { disputed, onPick, texts: disputed ? QUEUE : HISTORY };
  setText("history-title", opened.texts.title);
  setText("history-note", "Loading…");
  $("entries").replaceChildren();
  $("search").value = "";
  $("older").hidden = true;
  $("history").showModal();
  loading = saved;
  load(0);
}

// One request at a time, and only the latest of those that waited meanwhile.
function load(skip) {
  const mine = ++turn;
  loading = loading.then(() => mine === turn && fetchEntries(skip, mine));
}

async function fetchEntries(skip, mine) {
  const { disputed, texts } = opened;
  const search = $("search").value.trim();
  try {
    const { entries, total } = await postWatched("history", { skip, search, disputed }, (why) => setText("history-note", why));
    if (mine !== turn) return;
    const buttons = entries.map(button);
    $("entries").replaceChildren(...[...$("entries").children].slice(0, skip), ...buttons);
    if (document.activeElement !== $("search")) buttons[0]?.focus();
    $("older").hidden = $("entries").children.length >= total;
    setText("history-note", search ? `${total.toLocaleString("en")} found.` : total ? texts.some : texts.none);
  } catch (error) {
    setText("history-note", error.message);
  }
}

function button(entry) {
  const { card, label, by, at } = entry;
  const image = card.fields.find((field) => field.image);
  const onclick = () => {
    $("history").close();
    opened.onPick(entry);
  };
  return element(
    "button",
    { onclick },
    image ? element("img", { src: image.image, alt: "", loading: "lazy", onerror: ({ target }) => target.remove() }) : "",
    element(
      "span",
      { className: "what" },
      element("bdi", {}, named(card)),
      element("small", {}, element("bdi", {}, by), ` · ${when(at)}`),
      ...saidLines(entry),
    ),
    element("bdi", { className: "tag" }, label),
  );
}

$("close-history").onclick = () => $("history").close();
$("older").onclick = () => load($("entries").children.length);
$("search").oninput = () => load(0);
$("history").onkeydown = (event) => {
  const searching = event.target === $("search");
  const step = { ArrowDown: 1, ArrowUp: -1, Enter: searching && 1 }[event.key];
  if (step && !event.isComposing) {
    event.preventDefault();
    const stops = [$("search"), ...$("entries").children, $("older")];
    stops[stops.indexOf(document.activeElement) + step]?.focus();
  } else if (/^\S$/u.test(event.key) && !event.ctrlKey && !event.metaKey) $("search").focus();
};
