// A gallery's photos in their order, fetched as they are needed. A stack is one item until it is opened.

/** Large, since a chunk that is read after a correction is of another order than those before it. */
const CHUNK = 5000;

/** The ids that an item stands for. */
export const photosOf = (item) => item.stack ?? [item.image];

/**
 * The server lists *entries*: stacks, and photos that are in none. Each item has the number of its `entry`.
 * A closed stack has its ids as `stack`. An open one's photos have it as `within`, and their place in it as `member`.
 */
export class Listing {
  #requests = new Map();
  #chunks = new Map();
  /** Pairs of an entry and its members, in order. */
  #opened = [];
  #entries = 0;
  photos = 0;

  /** `load(offset, limit)` resolves to the `items` of some entries, their `stacks`, and how many entries (`total`) and `photos` there are. */
  constructor(load) {
    this.load = load;
  }

  get length() {
    return this.#entries + this.#addedBefore(Infinity);
  }

  /** An item, if it has been fetched. */
  at(index) {
    const { entry, member } = this.#locate(index);
    return member ?? this.#chunks.get(Math.floor(entry / CHUNK))?.[entry % CHUNK];
  }

  /** A photo of a stack that has been closed since is where that stack is. */
  indexOf(item) {
    return item.entry + this.#addedBefore(item.entry) + (this.#membersOf(item.entry) ? (item.member ?? 0) : 0);
  }

  /** Resolves to the items from one index to another, both included. */
  async between(first, last) {
    const [from, to] = [first, last].map((index) => Math.floor(this.#locate(index).entry / CHUNK));
    for (let number = from; number <= to; number += 1) await this.#fetch(number);
    return Array.from({ length: last - first + 1 }, (_, n) => this.at(first + n)).filter(Boolean);
  }

  open(stack, items) {
    const members = items.map((item, member) => ({ ...item, entry: stack.entry, stack: undefined, within: stack, member }));
    this.close(stack);
    this.#opened = [...this.#opened, [stack.entry, members]].sort(([a], [b]) => a - b);
  }

  close(stack) {
    this.#opened = this.#opened.filter(([entry]) => entry !== stack.entry);
  }

  #membersOf(entry) {
    return this.#opened.find(([own]) => own === entry)?.[1];
  }

  #addedBefore(entry) {
    return this.#opened.reduce((sum, [own, members]) => sum + (own < entry ? members.length - 1 : 0), 0);
  }

  #locate(index) {
    let rest = index;
    for (const [entry, members] of this.#opened) {
      if (rest < entry) break;
      if (rest < entry + members.length) return { entry, member: members[rest - entry] };
      rest -= members.length - 1;
    }
    return { entry: rest };
  }

  #fetch(number) {
    if (!this.#requests.has(number)) this.#requests.set(number, this.#read(number));
    return this.#requests.get(number);
  }

  async #read(number) {
    const { items, stacks, total, photos } = await this.load(number * CHUNK, CHUNK);
    // Later counts would change the gallery's height under the hand.
    if (!this.#chunks.size) [this.#entries, this.photos] = [total, photos];
    this.#chunks.set(number, items.map((item, n) => ({ ...item, entry: number * CHUNK + n, stack: stacks[item.image] })));
  }
}
