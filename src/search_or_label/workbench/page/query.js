// Writing a query, and adding to one that somebody has typed. Only the server tells what it means.

const OPERATORS = ["and", "or", "not"];
/** Straight quotes have escapes, and a phone's curly ones none. A single quote within a word is an apostrophe. */
const IN_QUOTES = /"(?:\\.|[^"\\])*"?|[“”„«»][^"“”„«»]*["“”„«»]?|(?<![^\s(:])['‘].*?['’](?![^\s()])/;
/** A bracket, or a word with whatever it has in quotes. */
const TOKENS = new RegExp(`[()]|(?:${IN_QUOTES.source}|[^\\s()])+`, "gs");
const DAYS = /^date:(\d{4}-\d\d-\d\d)?\.\.(\d{4}-\d\d-\d\d)?$/;

export function quoted(name) {
  const isPlain = /^\p{L}[\p{L}\d]*$/u.test(name) && !OPERATORS.includes(name.toLowerCase());
  return isPlain ? name : `"${name.replace(/["\\]/g, "\\$&")}"`;
}

/** The pieces of a query between those of its `operator`s that are in no brackets. */
function split(query, operator) {
  const pieces = [];
  let [depth, start] = [0, 0];
  for (const { 0: token, index } of query.matchAll(TOKENS)) {
    depth += (token === "(") - (token === ")");
    if (depth || token.toLowerCase() !== operator) continue;
    pieces.push(query.slice(start, index));
    start = index + token.length;
  }
  return [...pieces, query.slice(start)].map((piece) => piece.trim()).filter(Boolean);
}

const hasAlternatives = (query) => split(query, "or").length > 1;

/** The terms that a photo must all match. */
export const termsOf = (query) => (hasAlternatives(query) ? [query.trim()] : split(query, "and"));

/** The reverse. */
export function allOf(terms) {
  const distinct = [...new Set(terms.filter(Boolean))];
  return distinct.map((term) => (distinct.length > 1 && hasAlternatives(term) ? `(${term})` : term)).join(" and ");
}

/** Put `term` in the place of `former`, or else at the end. */
function withTerm(query, term, former) {
  const terms = termsOf(query);
  return allOf(terms.includes(former) ? terms.with(terms.indexOf(former), term) : [...terms, term]);
}

export const withoutTerm = (query, term) => withTerm(query, "", term);

export function withConcept(query, name, isPresent) {
  const [yes, no] = [quoted(name), `not ${quoted(name)}`];
  return isPresent ? withTerm(query, yes, no) : withTerm(query, no, yes);
}

/** The first of these names that all the query's photos must have. */
export function conceptIn(query, names) {
  const byTerm = new Map(names.flatMap((name) => [name, quoted(name)].map((term) => [term.toLowerCase(), name])));
  return termsOf(query).map((term) => byTerm.get(term.toLowerCase())).find(Boolean);
}

/** No photo is in two folders, so a further one is an alternative. */
export function withFolder(query, name) {
  const alternatives = (term) => split(term.replace(/^\((.*)\)$/s, "$1"), "or");
  const isFolder = (term) => term.startsWith("folder:") && term.match(TOKENS).length === 1;
  const former = termsOf(query).find((term) => alternatives(term).length && alternatives(term).every(isFolder));
  const folders = new Set([...alternatives(former ?? ""), `folder:${quoted(name)}`]);
  return withTerm(query, [...folders].join(" or "), former);
}

const daysTerm = (query) => termsOf(query).find((term) => DAYS.test(term));

/** The range of days that `withDays` would replace. */
export function daysIn(query) {
  const [, from = "", to = ""] = daysTerm(query)?.match(DAYS) ?? [];
  return { from, to };
}

export function withDays(query, { from, to }) {
  const ends = from && to ? [from, to].sort() : [from, to];
  return withTerm(query, from || to ? `date:${ends.join("..")}` : "", daysTerm(query));
}
