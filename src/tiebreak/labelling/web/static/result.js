// The result of a study that has finished.
import { $, element, setText } from "./dom.js";
import { show } from "./stage.js";

let drawn = ""; // the figures and the table that are on show

export function showResult(result) {
  const { certified, failed, verdict, caution, headline, statement, warnings, next_steps } = result;
  show("result");
  $("result").classList.toggle("certified", certified);
  $("result").classList.toggle("has-failed", failed);
  setText("caution", caution);
  $("caution").hidden = !caution;
  setText("verdict", verdict);
  setText("headline", headline);
  setText("statement", statement);
  showFigures(result);
  $("warnings").replaceChildren(...warnings.map((warning) => element("li", {}, warning)));
  const commands = next_steps.filter((line) => line.startsWith(" "));
  setText("advice", next_steps.filter((line) => !commands.includes(line)).join(" "));
  const text = commands.map((line) => `${line.trim()}\n`);
  // Drawing them again would clear a selection that is about to be copied.
  if ($("commands").textContent !== text.join("")) {
    $("commands").replaceChildren(...text.map((line) => element("span", {}, line)));
  }
  $("next").hidden = !commands.length;
}

function showFigures({ figures, table, table_note }) {
  setText("breakdown-note", table_note);
  $("figures").hidden = !figures.length;
  $("breakdown").hidden = $("breakdown-note").hidden = !table.length;
  if (drawn === (drawn = JSON.stringify([figures, table]))) return;
  $("figures").replaceChildren(...figures.map(card));
  const [headings = [], ...lines] = table;
  const cell = (text, column) => {
    const node = element("td", {}, text);
    node.dataset.heading = headings[column];
    return node;
  };
  const head = element("thead", {}, element("tr", {}, ...headings.map((text) => element("th", {}, text))));
  const body = element("tbody", {}, ...lines.map((cells) => element("tr", {}, ...cells.map(cell))));
  $("breakdown").replaceChildren(element("table", {}, head, body));
}

function card({ name, value, remark }) {
  const figure = element("dd", {}, element("b", {}, value), element("span", {}, remark));
  return element("div", {}, element("dt", {}, name), figure);
}
