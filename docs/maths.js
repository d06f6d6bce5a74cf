for (const place of document.querySelectorAll(".arithmatex")) {
  temml.render(place.textContent.slice(2, -2), place, { displayMode: place.tagName === "DIV" });
}
