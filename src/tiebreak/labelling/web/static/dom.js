export const $ = (id) => document.getElementById(id);

// What the keys scroll.
export const readingPane = () => $("own") ?? $("fields");

// Strings among the children become text nodes, so users' text is never read as markup.
export function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

// Screen readers announce every write to a live region, changed or not.
export function setText(id, text) {
  if ($(id).textContent !== text) $(id).textContent = text;
}
