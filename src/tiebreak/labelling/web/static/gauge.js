// The bound closing on its target. It is costly to work out, so nothing waits for it.
import { $, setText } from "./dom.js";
import { post } from "./server.js";
import { HAS_SIDES } from "./sides.js";

const [WIDTH, HEIGHT, TOP, GOAL] = [260, 90, 8, 80];
const count = (number) => number.toLocaleString("en");
let drawn = ""; // the version of the study that is on show
let [wanted, fetching] = [false, false];

// Without the study's `version`, it asks whether anything has changed. `onNews` hears if so.
export async function refreshGauge(version, onNews) {
  wanted ||= version !== drawn;
  if (fetching) return;
  fetching = true;
  while (wanted) {
    wanted = false;
    const start = performance.now();
    const reading = await post("progress", { version_seen: drawn }).catch(() => ({}));
    if (!reading.trail) continue;
    drawn = reading.version;
    draw(reading);
    onNews(drawn);
    // Leaves the server free for saving most of the time.
    await new Promise((resume) => setTimeout(resume, Math.min(3 * (performance.now() - start), 3000)));
  }
  fetching = false;
}

function draw(reading) {
  const { measure, certified, target, bound_text, target_text, labels_used, labels_left, trail } = reading;
  const { unit, budget, ends_on_budget } = reading;
  setText("measure", measure);
  setText("bound", bound_text);
  setText("target", target_text);
  setText("unit", unit && `in ${unit}`);
  setText("used", count(labels_used));
  setText("budget", budget === null ? "" : ` of ${count(budget)}`);
  setText("left-title", (HAS_SIDES ? "To go" : "Left") + (ends_on_budget ? " (at most)" : " (estimate)"));
  const rough = labels_left && !ends_on_budget ? "~" : "";
  setText("left", labels_left === null ? "too early" : rough + count(labels_left));
  $("target").parentElement.hidden = !target_text;
  // Without a target, there is no end to estimate either.
  $("left").parentElement.hidden = !target_text && !ends_on_budget;
  $("gauge").classList.toggle("reached", certified);

  // The bound on a log scale above any target, against labels up to the estimated end.
  const height = (value) => (target > 0 ? Math.log(Math.max(value / target, 1)) : Math.max(value - target, 0));
  const highest = Math.max(...trail.map(([, value]) => height(value))) || 1;
  const first = trail[0][0];
  const used = labels_used - first;
  const span = Math.max(used + Math.min(labels_left ?? 30, 2 * used + 20), 1);
  const points = trail.map(([labels, value]) => [
    4 + ((WIDTH - 8) * (labels - first)) / span,
    GOAL - ((GOAL - TOP) * height(value)) / highest,
  ]);
  const line = `M${points.join("L")}`;
  $("trail").setAttribute("d", line);
  $("area").setAttribute("d", `${line}V${HEIGHT}H4Z`);
  $("dot").setAttribute("d", `M${points.at(-1)}h0`);
}
