// Completing a typed keyword.

const MOST_COMPLETIONS = 6;

/** The form in which names match: whatever their case, and `_`, `-` or space. */
export const keyOf = (name) => name.normalize("NFKC").toLowerCase().trim().replace(/[\s_-]+/g, " ");

const NEAR = 4;

/** Lower is better: the whole name, its start, the start of a later word, anywhere, `NEAR`. */
function rank(name, typed) {
  const key = keyOf(name);
  const tests = [
    key === typed,
    key.startsWith(typed),
    key.includes(` ${typed}`),
    key.includes(typed),
    isNear(key, typed),
  ];
  return tests.includes(true) ? tests.indexOf(true) : Infinity;
}

/** A plural, or one slip away: a letter too many, too few, wrong, or swapped with the next. */
function isNear(key, typed) {
  if ([`${key}s`, `${key}es`, key.replace(/y$/, "ies")].includes(typed)) return true;
  if (Math.max(key.length, typed.length) < 4) return false;
  let same = 0;
  while (same < key.length && key[same] === typed[same]) same += 1;
  const [a, b] = [key.slice(same), typed.slice(same)];
  const isSwap = a[0] === b[1] && a[1] === b[0] && a.slice(2) === b.slice(2);
  return a.slice(1) === b || a === b.slice(1) || a.slice(1) === b.slice(1) || isSwap;
}

/** Return what was typed, as a known keyword or a new one, and then the best offers of `vocabulary`. */
export function completions(text, vocabulary, likely) {
  const typed = keyOf(text);
  const matches = vocabulary
    .map((entry) => ({
      entry,
      rank: Math.min(...[entry.name, ...(entry.aliases ?? [])].map((name) => rank(name, typed))),
    }))
    .filter((match) => match.rank < Infinity)
    .sort(
      (a, b) =>
        a.rank - b.rank ||
        (keyOf(b.entry.name) === typed) - (keyOf(a.entry.name) === typed) ||
        likely.includes(b.entry.name) - likely.includes(a.entry.name) ||
        a.entry.name.length - b.entry.name.length,
    );
  const found = matches.slice(0, MOST_COMPLETIONS).map(({ entry, rank }) => ({ ...entry, isNear: rank === NEAR }));
  if (matches[0]?.rank === 0) return found;
  return [{ name: text.trim().replace(/\s+/g, " "), isNew: true }, ...found];
}
