// Completing a typed keyword.

const MOST_COMPLETIONS = 6;

/** The form in which names match: whatever their case, and `_`, `-` or space. */
export const keyOf = (name) => name.normalize("NFKC").toLowerCase().trim().replace(/[\s_-]+/g, " ");

/** Lower is better: the whole name, its start, the start of a later word, anywhere. */
function rank(name, typed) {
  const key = keyOf(name);
  const tests = [key === typed, key.startsWith(typed), key.includes(` ${typed}`), key.includes(typed)];
  return tests.includes(true) ? tests.indexOf(true) : Infinity;
}

/** Return the best of `vocabulary`, and the text itself as a new keyword if nothing equals it. */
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
        likely.includes(b.entry.name) - likely.includes(a.entry.name) ||
        a.entry.name.length - b.entry.name.length,
    );
  const found = matches.slice(0, MOST_COMPLETIONS).map(({ entry }) => entry);
  if (matches[0]?.rank === 0) return found;
  return [...found, { name: text.trim().replace(/\s+/g, " "), isNew: true }];
}
