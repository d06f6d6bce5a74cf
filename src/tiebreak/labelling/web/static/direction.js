// Each block runs in the direction of its words. A browser would go by its first letter alone.

const RIGHT_TO_LEFT = /[\p{sc=Arabic}\p{sc=Hebrew}\p{sc=Syriac}\p{sc=Thaana}\p{sc=Nko}\p{sc=Adlam}]/u;
const WORD = /\p{L}\S*/gu;
// Arabic and Hebrew borrow Latin names far more often than the reverse.
const LEAST_SHARE = 1 / 3;

export function setDirections(root) {
  if (!RIGHT_TO_LEFT.test(root.textContent)) return;
  for (const block of root.querySelectorAll("p, h1, h2, h3, h4, h5, h6, ul, ol, blockquote, table, th, td")) {
    const words = proseOf(block).match(WORD);
    if (!words) continue;
    const share = words.filter((word) => RIGHT_TO_LEFT.test(word)).length / words.length;
    block.dir = share >= LEAST_SHARE ? "rtl" : "ltr";
  }
}

function proseOf(block) {
  const copy = block.cloneNode(true);
  for (const each of copy.querySelectorAll("code, [dir=ltr]")) each.remove();
  return copy.textContent;
}
