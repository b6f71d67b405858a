// Building elements. Text only ever goes in as text nodes, so a name cannot become markup.

export const byId = (id) => document.getElementById(id);

/** Make an element. `onclick` and the like are listeners; other properties are attributes. */
export function el(tag, properties = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(properties)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== null && value !== undefined) element.setAttribute(name, value);
  }
  element.append(...children.flat().filter(Boolean));
  return element;
}

/** A button that leaves the keyboard's focus where it is when clicked. */
export function tool(label, key, onclick) {
  return el("button", { type: "button", onclick, onmousedown: keepFocus }, label, el("kbd", {}, key));
}

export const button = (label, onclick, properties = {}) =>
  el("button", { type: "button", onclick, ...properties }, label);

/** A message of the server's, with what it has in backticks set as code. */
export const prose = (text) => text.split("`").map((part, index) => (index % 2 ? el("code", {}, part) : part));

/** Tell the rest of the page that something has happened. */
export const announce = (name, detail) => dispatchEvent(new CustomEvent(name, { detail }));

/** Tell something that stays until it is dismissed or replaced. */
export function notify(message, ...actions) {
  const notice = byId("notice");
  const dismiss = button("×", () => notify(""), { class: "quiet", "aria-label": "Dismiss", onmousedown: keepFocus });
  const hadFocus = notice.contains(document.activeElement);
  notice.hidden = !message;
  notice.dataset.message = message;
  notice.replaceChildren(el("span", {}, prose(message)), ...actions.filter(Boolean), dismiss);
  if (hadFocus) announce("focuslost");
}

export const withdrawNotice = (message) => byId("notice").dataset.message === message && notify("");

/** Replace an element's content, unless it is the same. The focus stays in the same place. */
export function refill(element, ...children) {
  const fresh = el("div", {}, ...children);
  if (fresh.innerHTML === element.innerHTML) return;
  const controls = () => [...element.querySelectorAll("a, button")];
  const focused = controls().indexOf(document.activeElement);
  element.replaceChildren(...fresh.childNodes);
  if (focused < 0) return;
  controls()[focused]?.focus({ preventScroll: true });
  announce("focuslost");
}

/** Whether focusing a text field would raise a keyboard over the page. */
export const isTouchOnly = () => !matchMedia("(any-pointer: fine), (any-pointer: none)").matches;

/** The second click of a double click lands on whatever has taken the place of the first's target. */
export const once = (action) => (event) => event.detail > 1 || action(event);

export const keepFocus = (event) => event.preventDefault();

export const count = (number) => number.toLocaleString("en");

export const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

export function duration(seconds) {
  if (seconds < 59.5) return `${Math.round(seconds)} s`;
  const minutes = Math.round(seconds / 60);
  if (minutes < 60) return `${minutes} min`;
  if (minutes >= 600 || minutes % 60 === 0) return `${count(Math.round(minutes / 60))} h`;
  return `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}
