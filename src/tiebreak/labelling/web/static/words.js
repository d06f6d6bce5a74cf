// What this study calls things: rows and labels, or outputs and grades.
export const words = JSON.parse(document.body.dataset.words);

export const capital = (word) => word[0].toUpperCase() + word.slice(1);

// A row goes by its text, and by its id only if it shows none.
export const named = (card) => card.gist || `${capital(words.unit)} ${card.id}`;
export const inSentence = (card) => (card.gist ? `“${card.gist}”` : `${words.unit} ${card.id}`);

const moments = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric", hour: "numeric", minute: "2-digit" });
export const when = (moment) => moments.format(new Date(moment));
