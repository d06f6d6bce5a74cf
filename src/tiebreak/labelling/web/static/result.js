// The result of a study that has finished.
import { $, element, setText } from "./dom.js";
import { show } from "./stage.js";

export function showResult({ certified, caution, headline, statement, warnings, next_steps }) {
  show("result");
  $("result").classList.toggle("certified", certified);
  setText("caution", caution);
  $("caution").hidden = !caution;
  setText("verdict", certified ? "Certified" : "Not certified");
  setText("headline", headline);
  setText("statement", statement);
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
