// The bound closing on its target. It is costly to work out, so nothing waits for it.
import { $, setText } from "./dom.js";
import { post } from "./server.js";

const [WIDTH, HEIGHT, TOP, GOAL] = [260, 90, 8, 80];
let wanted = null;
let fetching = false;

export async function refreshGauge(version) {
  if (version === wanted) return;
  wanted = version;
  if (fetching) return;
  fetching = true;
  let drawn;
  do {
    drawn = wanted;
    const start = performance.now();
    await post("progress").then(draw, () => {});
    // Leaves the server free for saving most of the time.
    await new Promise((resume) => setTimeout(resume, Math.min(3 * (performance.now() - start), 3000)));
  } while (drawn !== wanted);
  fetching = false;
}

function draw({ measure, certified, target, bound_text, target_text, labels_used, labels_left, trail }) {
  setText("measure", measure);
  setText("bound", bound_text);
  setText("target", target_text);
  setText("left", labels_left ? `~${labels_left.toLocaleString("en")}` : labels_left === 0 ? "0" : "too early");
  // Without a target, there is no end to estimate either.
  for (const id of ["target", "left"]) $(id).parentElement.hidden = !target_text;
  $("gauge").classList.toggle("reached", certified);

  // The bound on a log scale above any target, against labels up to the estimated end.
  const height = (value) => (target > 0 ? Math.log(Math.max(value / target, 1)) : Math.max(value - target, 0));
  const highest = Math.max(...trail.map(([, value]) => height(value))) || 1;
  const first = trail[0][0];
  const used = labels_used - first;
  const span = Math.max(used + Math.min(labels_left ?? 30, 2 * used + 20), 1);
  const points = trail.map(([count, value]) => [
    4 + ((WIDTH - 8) * (count - first)) / span,
    GOAL - ((GOAL - TOP) * height(value)) / highest,
  ]);
  const line = `M${points.join("L")}`;
  $("trail").setAttribute("d", line);
  $("area").setAttribute("d", `${line}V${HEIGHT}H4Z`);
  $("dot").setAttribute("d", `M${points.at(-1)}h0`);
}
