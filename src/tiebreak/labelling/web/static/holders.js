// The sheets and people that the study waits for, each of which can be released.
import { $, element } from "./dom.js";
import { post } from "./server.js";
import { when, words } from "./words.js";

let drawn = "";

export async function refreshHolders(onRelease) {
  const { holders } = await post("holders").catch(() => ({}));
  if (!holders || JSON.stringify(holders) === drawn) return;
  drawn = JSON.stringify(holders);
  const item = ({ key, name, rows, until }) => {
    const onclick = async () => {
      const refusal = await post("release", { key }).then(() => "", (error) => error.message);
      onRelease(refusal || `Released. Any ${words.label}s that come back late are still kept.`);
      refreshHolders(onRelease);
    };
    const held = ` holds ${rows.toLocaleString("en")} ${words.unit}${rows === 1 ? "" : "s"} until ${when(1000 * until)}`;
    return element("li", {}, element("span", {}, element("bdi", {}, name), held), element("button", { onclick }, "Release"));
  };
  for (const list of document.querySelectorAll(".holders")) list.replaceChildren(...holders.map(item));
  $("held-up").hidden = !holders.length;
}
