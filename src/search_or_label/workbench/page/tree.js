// Many concepts, as a tree of their paths with a filter and a choice of order. Those that were not found are folded away.

import { conceptLink, finds, stepLink, tagged } from "./cards.js";
import { button, byId, count, counted, el, once, refill } from "./dom.js";
import { keyOf } from "./keywords.js";
import { basis, percent, worth } from "./quality.js";
import { study } from "./store.js";

/** A tree of more concepts starts with its levels folded. */
const MOST_UNFOLDED = 150;
/** A level draws so many of its rows at a time, as a plain list of thousands is one level. */
const ROWS_AT_A_TIME = 100;
const ROW_STOP = "input, .name a, .level > .fold, .more > button";
const ALPHABET = new Intl.Collator(undefined, { numeric: true });
/** A level stands where the best of its concepts would. Equals go by name. */
const ORDERS = {
  photos: { title: "Most photos", score: (row) => row.tagged },
  name: { title: "Name", score: () => 0 },
  gain: { title: "Most to gain", score: worth },
};

/**
 * What outlasts the view. `folds` has, by a level's key, whether it `isOpen` and how many of its rows are `drawn`.
 * `rows` are the last figures by concept, and `left` is the link that led away.
 */
const memory = { filter: "", order: "photos", folds: new Map(), foldsOfMatches: new Map(), rows: new Map(), left: null };

/** `show` takes the rows of `GET /api/quality`. Until the first come, the tree has only the names. */
export function conceptTree(lookout, firstRows) {
  const { concepts } = study;
  const lines = new Map();
  const [body, caption] = [el("div"), el("p", { class: "muted", role: "status" })];
  const filter = el("input", {
    id: "concept-filter",
    type: "search",
    placeholder: "Find a concept",
    "aria-label": "Find a concept by its name, a synonym or a level",
    value: memory.filter,
    oninput: () => {
      memory.filter = filter.value;
      memory.foldsOfMatches.clear();
      startOver();
    },
  });
  const order = el("select", { "aria-label": "Order", onchange: () => sortBy(order.value) });
  order.append(...Object.entries(ORDERS).map(([value, { title }]) => new Option(title, value, false, value === memory.order)));
  // New figures move no row until that is asked for.
  const reorder = button("Show the new order", arrange, { class: "reorder" });
  let [arranged, hasFigures] = ["", false];

  function sortBy(name) {
    memory.order = name;
    startOver();
  }

  /** The filter stays in sight, so it may be used far down the list. */
  function startOver() {
    arrange();
    const view = byId("view");
    view.scrollTop += Math.min(0, element.getBoundingClientRect().top - view.getBoundingClientRect().top);
  }

  function lineOf(concept) {
    if (!lines.has(concept.name)) lines.set(concept.name, line(concept, lookout));
    return lines.get(concept.name);
  }

  /** The trees of the matching concepts that were found, and of the others. */
  function grow() {
    const matches = matching(concepts, memory.filter);
    const isFound = ({ name }) => !hasFigures || memory.rows.get(name)?.tagged > 0;
    return [treeOf(matches.filter(isFound), "found"), treeOf(matches.filter((own) => !isFound(own)), "missing")];
  }

  function arrange() {
    const [found, missing] = grow();
    const folds = memory.filter ? memory.foldsOfMatches : memory.folds;
    const drawing = (root) => ({ folds, lineOf, isOpen: root.size <= MOST_UNFOLDED });
    const folded = () => branch({ ...missing, label: "Not found", isOpen: Boolean(memory.filter) }, drawing(missing), 0);
    const focused = document.activeElement;
    body.replaceChildren();
    if (found.size) body.append(branches(found, drawing(found), 0));
    if (missing.size) body.append(el("ul", { class: "missing" }, folded()));
    arranged = outline([found, missing]);
    describe(found, missing, { hasMoved: false });
    // A row loses the focus when it is moved, and the button when it is hidden.
    if (focused !== reorder && focused.isConnected) focused.focus({ preventScroll: true });
    else order.focus({ preventScroll: true });
  }

  function describe(found, missing, { hasMoved }) {
    if (!found.size && !missing.size) caption.textContent = "Nothing matches";
    else caption.textContent = hasFigures ? `${count(found.size)} found, ${count(missing.size)} not` : "";
    reorder.classList.toggle("needed", hasMoved);
  }

  function take(rows) {
    memory.rows = new Map(rows.map((row) => [row.concept, row]));
    for (const own of lines.values()) own.show();
  }

  function show(rows) {
    if (rows === firstRows) return;
    const hadFigures = hasFigures;
    hasFigures = true;
    take(rows);
    if (!hadFigures) return arrange();
    const trees = grow();
    describe(...trees, { hasMoved: outline(trees) !== arranged });
  }

  /** Whoever comes back from a concept finds its row where it was. */
  function open() {
    if (!memory.left) return;
    const { href, scrollTop } = memory.left;
    memory.left = null;
    byId("view").scrollTop = scrollTop;
    [...body.querySelectorAll("a")].find((link) => link.href === href)?.focus({ preventScroll: true });
  }

  // While new figures are being worked out, the last ones keep the rows in their places.
  hasFigures = Boolean(firstRows) || concepts.every(({ name }) => memory.rows.has(name));
  take(firstRows ?? (hasFigures ? [...memory.rows.values()] : []));
  arrange();
  const element = el(
    "div",
    { class: "tree", onclick: rememberLink, onkeydown: moveByKey },
    el("div", { class: "tree-tools" }, filter, order, caption, reorder),
    body,
  );
  return { element, show, open, focus: document.activeElement.id === filter.id && filter };
}

/** Those that have each typed word in their name, a synonym or a level. */
function matching(concepts, text) {
  if (!text) return concepts;
  const typed = keyOf(text).split(" ");
  return concepts.filter(({ name, aliases, path }) => {
    const words = keyOf([name, ...aliases, ...path].join(" "));
    return typed.every((word) => words.includes(word));
  });
}

/** A node has a `label`, sorted `children`, a `size` in concepts, and a `concept` unless it is a heading. */
function treeOf(concepts, key) {
  const newNode = (label, key) => ({ label, key, below: new Map(), size: 0, score: 0 });
  const root = newNode("", key);
  const child = (node, label, name = label) => {
    if (!node.below.has(name)) node.below.set(name, newNode(label, `${node.key}\n${name}`));
    return node.below.get(name);
  };
  for (const concept of concepts) {
    const [row, nodes] = [memory.rows.get(concept.name), [root]];
    for (const level of concept.path) nodes.push(child(nodes.at(-1), level));
    // Two concepts may be exported under one keyword.
    if (nodes.at(-1).concept) nodes.splice(-1, 1, child(nodes.at(-2), concept.name, `\n${concept.name}`));
    Object.assign(nodes.at(-1), { concept, label: concept.name });
    for (const node of nodes) {
      node.size += 1;
      node.score = Math.max(node.score, row ? ORDERS[memory.order].score(row) : 0);
    }
  }
  return sorted(root);
}

function sorted(node) {
  const children = [...node.below.values()].map(sorted);
  node.children = children.sort((a, b) => b.score - a.score || ALPHABET.compare(a.label, b.label));
  return node;
}

/** It is the same for two trees that have the same rows in the same order. */
const outline = (nodes) => nodes.map(({ key, concept, children }) => [key, concept?.name, outline(children)]).join();

function foldOf({ key }, { folds }) {
  if (!folds.has(key)) folds.set(key, { drawn: ROWS_AT_A_TIME });
  return folds.get(key);
}

function branches(node, drawing, depth) {
  const [list, state] = [el("ul"), foldOf(node, drawing)];

  function drawFrom(start) {
    list.append(...node.children.slice(start, state.drawn).map((own) => branch(own, drawing, depth)));
    const left = node.children.length - state.drawn;
    if (left > 0) list.append(el("li", { class: "line more" }, button(`Show more (${count(left)} left)`, once(drawMore))));
  }

  function drawMore() {
    const start = state.drawn;
    state.drawn += ROWS_AT_A_TIME;
    list.lastElementChild.remove();
    drawFrom(start);
    list.children[start].querySelector(ROW_STOP).focus();
  }
  drawFrom(0);
  return list;
}

/** What lies in a level is drawn only while that is open. */
function branch(node, drawing, depth) {
  const head = node.concept ? drawing.lineOf(node.concept).element : el("div", { class: "line level" });
  const inside = node.children.length ? counted(node.size - Boolean(node.concept), "concept") : "";
  const element = el("li", {}, head);
  head.style.setProperty("--depth", depth);
  head.querySelector(".fold")?.remove();
  head.querySelector(".inside")?.replaceChildren(inside);
  if (!inside) return element;

  const words = node.concept ? [] : [el("b", {}, node.label), el("span", { class: "muted" }, inside)];
  const name = node.concept && `${inside} in ${node.label}`;
  const fold = button(words, toggle, { class: "fold", "aria-label": name, title: name });
  const state = foldOf(node, drawing);
  head.prepend(fold);

  function toggle() {
    state.isOpen = fold.ariaExpanded !== "true";
    unfold(state.isOpen);
  }

  function unfold(isOpen) {
    fold.ariaExpanded = isOpen;
    if (isOpen) element.append(branches(node, drawing, depth + 1));
    else head.nextElementSibling?.remove();
  }
  unfold(state.isOpen ?? node.isOpen ?? drawing.isOpen);
  return element;
}

/** A concept's row. `show` brings it into line with the figures. */
function line({ name, aliases }, lookout) {
  const [strip, facts] = [finds(name), el("div", { class: "facts" })];
  const notes = [el("span", { class: "muted inside" }), el("span", { class: "muted" }, aliases.join(", "))];
  const title = el("p", { class: "name" }, conceptLink(name), notes);
  const element = el("div", { class: "line", "data-concept": name }, title, strip.element, facts);
  // The server scores a concept that was not found only when asked, which takes it a second.
  lookout.watch(element, () => memory.rows.get(name)?.tagged > 0 && strip.look());

  function show() {
    const row = memory.rows.get(name);
    if (!row) return;
    const isPlain = !row.tagged && row.basis === "guess" && row.next_step === "done";
    if (!isPlain) element.classList.add("found");
    refill(facts, el("span", { class: "amount" }, tagged(row)), isPlain ? [] : [standing(row), stepLink(row)]);
  }
  show();
  return { element, show };
}

function standing(row) {
  const figures = row.basis !== "guess" && row.tagged > 0 && el("span", { class: "share" }, `${percent(row.precision)} right`);
  return el("span", { class: "muted checked" }, basis(row), figures);
}

function rememberLink({ target }) {
  const link = target.closest("a");
  if (link) memory.left = { href: link.href, scrollTop: byId("view").scrollTop };
}

/** Up and down go from row to row, past their photos. Left and right fold and unfold. */
function moveByKey(event) {
  const { key, target, currentTarget: tree } = event;
  if (event.altKey || event.ctrlKey || event.metaKey || target.matches("select")) return;
  const lines = [tree.querySelector(".tree-tools"), ...tree.querySelectorAll(".line")];
  const here = target.closest(".line, .tree-tools");
  const step = { ArrowDown: 1, ArrowUp: -1 }[key];
  const fold = here.querySelector(`.fold[aria-expanded="${{ ArrowLeft: true, ArrowRight: false }[key]}"]`);
  if (step) lines[lines.indexOf(here) + step]?.querySelector(ROW_STOP).focus();
  else if (fold) fold.click();
  else return;
  event.preventDefault();
}
