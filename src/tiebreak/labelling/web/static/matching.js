// The classes that typed text may mean. labelling/matching.py has the same rule, and explains it.
const NUMBER = /^[+-]?[0-9.,]+$/;

const fold = (text) =>
  text
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]/g, "")
    .toLowerCase()
    .replace(/[\s_-]+/g, " ");

// Gives a function from the text to its matches. The names are folded once, since they may be many.
export function matcher(names, keys) {
  const offered = names.flatMap((name, place) => (name === null ? [] : { name, place, folded: fold(name) }));
  const areWords = offered.length > 0 && !offered.some(({ name }) => NUMBER.test(name));
  const byKey = areWords ? keys : null;
  return (text) => {
    const [query, lowered, numeric] = [fold(text), text.toLowerCase(), NUMBER.test(text)];
    const ranks = [[], [], [], [], [], []];
    for (const { name, place, folded } of offered) {
      const tests = [
        name === text,
        name.toLowerCase() === lowered,
        folded === query,
        byKey?.[place] === text,
        folded.startsWith(query) && !numeric,
        folded.includes(query),
      ];
      ranks[tests.indexOf(true)]?.push(place);
    }
    const upTo = (rank) => ranks.slice(0, rank + 1).some((places) => places.length > 0);
    return { places: ranks.flat(), exact: upTo(1), sure: upTo(4), stray: areWords && numeric && text.length === 1 };
  };
}
