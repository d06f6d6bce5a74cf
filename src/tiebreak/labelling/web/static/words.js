// What this study calls things: rows and labels, or outputs and grades.
export const words = JSON.parse(document.body.dataset.words);

export const capital = (word) => word[0].toUpperCase() + word.slice(1);

export const named = (card) => `${capital(words.unit)} ${card.id}`;
