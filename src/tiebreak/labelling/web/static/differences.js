// Marking the words that one text has and another lacks. The marks add no character, and read none as markup.
import { element } from "./dom.js";

// Scripts that use no spaces go letter by letter.
const WORD = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]\p{M}*|[\p{L}\p{N}\p{M}]+|\S/gu;
const MOST_CELLS = 9_000_000;

export function markDifferences(panes) {
  const words = panes.map((pane) => [...pane.textContent.matchAll(WORD)]);
  const shared = inBoth(...words.map((own) => own.map((word) => word[0])));
  panes.forEach((pane, side) => mark(pane, stretches(words[side], shared[side])));
}

// For each text, whether each word is in their longest common subsequence. Huge texts go by their vocabulary.
function inBoth(left, right) {
  const width = right.length + 1;
  if (left.length * width > MOST_CELLS) {
    const [ofLeft, ofRight] = [new Set(left), new Set(right)];
    return [left.map((word) => ofRight.has(word)), right.map((word) => ofLeft.has(word))];
  }
  const longest = new Uint16Array((left.length + 1) * width);
  for (let i = left.length - 1; i >= 0; i--) {
    for (let j = right.length - 1, at = i * width + j; j >= 0; j--, at--) {
      longest[at] = left[i] === right[j] ? longest[at + width + 1] + 1 : Math.max(longest[at + width], longest[at + 1]);
    }
  }
  const shared = [[], []];
  for (let i = 0, j = 0; i < left.length && j < right.length; ) {
    if (left[i] === right[j]) shared[0][i++] = shared[1][j++] = true;
    else if (longest[(i + 1) * width + j] >= longest[i * width + j + 1]) i++;
    else j++;
  }
  return shared;
}

// Where each run of other words starts and ends.
function stretches(words, shared) {
  const found = [];
  words.forEach((word, place) => {
    if (shared[place]) return;
    if (!place || shared[place - 1]) found.push([word.index]);
    found.at(-1)[1] = word.index + word[0].length;
  });
  return found;
}

function mark(pane, stretches) {
  const walker = document.createTreeWalker(pane, NodeFilter.SHOW_TEXT);
  const nodes = [];
  while (walker.nextNode()) nodes.push(walker.currentNode);
  let [offset, next] = [0, 0];
  for (const node of nodes) {
    const start = offset;
    offset += node.length;
    while (stretches[next]?.[1] <= start) next++;
    const own = [];
    for (let at = next; stretches[at]?.[0] < offset; at++) own.push(stretches[at].map((end) => Math.max(end - start, 0)));
    // An element in the wrong place would break up a table or a formula.
    if (!own.length || !node.data.trim()) continue;
    if (node.parentElement.closest("math")) node.parentElement.classList.add("differs");
    else node.replaceWith(marked(node.data, own));
  }
}

function marked(text, stretches) {
  const parts = document.createDocumentFragment();
  let done = 0;
  for (const [from, to] of stretches) {
    parts.append(text.slice(done, from), element("mark", {}, text.slice(from, to)));
    done = to;
  }
  parts.append(text.slice(done));
  return parts;
}
