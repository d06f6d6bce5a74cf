// Says that a row goes on below the edge, since a phone shows no scroll bar.
import { $, setText } from "./dom.js";

const pane = $("own") ? $("fields") : $("row");

export function drawMore() {
  const edge = pane.getBoundingClientRect().bottom;
  const cut = (field) => field.getBoundingClientRect().bottom > edge + 1;
  const unseen = (field) => field.lastChild.getBoundingClientRect?.().top > edge - 16;
  const fields = [...$("fields").children];
  const count = fields.filter(unseen).length;
  $("more").hidden = !fields.some(cut);
  setText("more", count ? `↓ ${count} more column${count > 1 ? "s" : ""}` : "↓ More below");
}

pane.addEventListener("scroll", drawMore);
const sizes = new ResizeObserver(drawMore);
for (const id of ["row", "fields"]) sizes.observe($(id));
$("more").onclick = () => pane.scrollBy(0, 0.85 * pane.clientHeight);
