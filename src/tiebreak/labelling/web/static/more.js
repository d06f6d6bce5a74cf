// Says that a pane goes on beyond its edges, since a phone shows no scroll bar.
import { element } from "./dom.js";

const SLACK = 4;
const plural = (count, noun) => `${count} ${noun}${count > 1 ? "s" : ""}`;

function watch(pane) {
  const cue = (className, way) => {
    const onclick = () => pane.scrollBy(0, way * 0.85 * pane.clientHeight);
    return element("button", { className, tabIndex: -1, ariaHidden: true, hidden: true, onclick });
  };
  const [above, below] = [cue("cue above", -1), cue("cue below", 1)];
  pane.after(above, below);
  // A click would take the focus, and the keys would no longer scroll.
  above.onmousedown = below.onmousedown = (event) => event.preventDefault();

  function draw() {
    const { top, bottom } = pane.getBoundingClientRect();
    const tops = (selector) => [...pane.querySelectorAll(selector)].map((each) => each.getBoundingClientRect().top);
    const padding = parseFloat(getComputedStyle(pane).paddingBottom);
    const columns = tops("dd").filter((each) => each > bottom - 16).length;
    const turns = tops(".earlier .turn").filter((each) => each < top - SLACK).length;
    below.hidden = pane.scrollHeight - pane.scrollTop - pane.clientHeight <= padding + SLACK;
    below.textContent = columns ? `↓ ${plural(columns, "more column")}` : "↓ More below";
    above.hidden = !turns;
    above.textContent = pane.matches(".sides") ? "↑ Earlier turns" : `↑ ${plural(turns, "earlier turn")}`;
  }

  pane.addEventListener("scroll", draw);
  new ResizeObserver(draw).observe(pane);
  return draw;
}

const panes = [...document.querySelectorAll("#row .pane")].map(watch);

export const drawMore = () => panes.forEach((draw) => draw());
