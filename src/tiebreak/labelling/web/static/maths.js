// Typesetting the formulas that the server has marked. One that cannot be typeset stays as it was written.

const DELIMITED = /^(?:\\[([]|\$\$?)([^]*?)(?:\\[)\]]|\$\$?)$/;
// These could hide part of a formula, or make it grow without end.
const UNSAFE = /\\(?:[egx]?def|let|futurelet|\w*command|[hv]?phantom|\w*color\w*|\w*lap|m?kern|[hm]skip|raise\w*|lower|label|\w*ref|mathchoice|TextOrMath)(?![a-z])|\\@|\\hspace[\s*{]*-/i;
const MOST_MS = 300;
let deadline = null;

export function typeset(block) {
  // All that is drawn in one go shares the allowance.
  if (deadline === null) queueMicrotask(() => (deadline = null));
  deadline ??= performance.now() + MOST_MS;
  for (const place of block.querySelectorAll(".maths")) {
    const written = place.textContent;
    if (UNSAFE.test(written) || performance.now() > deadline) continue;
    const displayMode = !/^(\\\(|\$[^$])/.test(written);
    // To TeX, the rest of the line after a % is a comment.
    const tex = (written.match(DELIMITED)?.[1] ?? written).replace(/\\.|%/g, (found) => (found === "%" ? "\\%" : found));
    try {
      temml.render(tex, place, { displayMode, throwOnError: true, maxSize: [10, 100] });
      place.className = displayMode ? "formula display" : "formula";
    } catch {
      place.textContent = written;
    }
  }
}
