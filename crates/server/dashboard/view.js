// A page is a function from state to a description of elements. This module makes the document match that description, and
// keeps each element that is still described, with its focus, scroll position and selection. Strings are always text.

/** @typedef {{shape: string, attributes: Record<string, unknown>, children: Described[], node?: Node}} Described */
/** @typedef {Described | string | number | false | null | undefined | Children} Child */
/** @typedef {Child[]} Children */

const TEXT = "#text";
/** These are set as properties, because their attributes hold only an initial value. */
const PROPERTIES = ["value", "checked"];
/** @type {WeakMap<Node, Described>} */
const shown = new WeakMap();
/** @type {{root: Element, describe: () => Child, onError: (error: unknown) => void} | undefined} */
let app;
/** @type {Described[]} */
let top = [];
let isScheduled = false;

/**
 * Describes an element. An attribute whose value is a function is the listener for the event of that name. `key` tells
 * the element from its siblings, and `html` is markup that the server has made safe.
 * @param {string} shape A tag with its classes, as in "p.faint".
 * @param {Record<string, unknown>} attributes
 * @param {Child[]} children
 * @returns {Described}
 */
export const el = (shape, attributes, ...children) => ({ shape, attributes, children: flatten(children) });

/** @param {Child} child @returns {Described[]} */
function flatten(child) {
  if (Array.isArray(child)) return child.flatMap(flatten);
  if (child && typeof child === "object") return [child];
  return child || child === 0 ? [{ shape: TEXT, attributes: { text: String(child) }, children: [] }] : [];
}

/** @param {Element} root @param {() => Child} describe @param {(error: unknown) => void} onError */
export function mount(root, describe, onError) {
  app = { root, describe, onError };
  // By the second click of a double click, another button or a link may be under the pointer.
  const ignoreRepeat = (/** @type {MouseEvent} */ event) => {
    if (event.detail < 2 || !(event.target instanceof Element) || !event.target.closest("button, a")) return;
    event.preventDefault();
    event.stopPropagation();
  };
  root.addEventListener("click", /** @type {EventListener} */ (ignoreRepeat), { capture: true });
  drawNow();
}

export function drawNow() {
  isScheduled = false;
  if (!app) return;
  const next = flatten(app.describe());
  patchChildren(app.root, top, next);
  top = next;
}

/** Draws once the code that is running now has ended. Every listener is followed by this. */
export function redraw() {
  if (!isScheduled) queueMicrotask(drawNow);
  isScheduled = true;
}

/** Pairs each element with its key, or else with its place among the siblings of its shape. @param {Described[]} list */
function identified(list) {
  /** @type {Map<string, number>} */
  const counts = new Map();
  return list.map((described) => {
    const name = `${described.shape} ${described.attributes.key ?? ""}`;
    counts.set(name, (counts.get(name) ?? 0) + 1);
    return /** @type {const} */ ([`${name} ${counts.get(name)}`, described]);
  });
}

/** @param {Element} parent @param {Described[]} before @param {Described[]} after */
function patchChildren(parent, before, after) {
  const old = new Map(identified(before));
  const wanted = new Map(identified(after));
  for (const [identity, { node }] of old) if (node && !wanted.has(identity)) remove(parent, node);
  let place = parent.firstChild;
  for (const [identity, described] of wanted) {
    const node = patch(old.get(identity), described);
    if (node === place) place = place.nextSibling;
    else parent.insertBefore(node, place);
  }
}

/** Removes a child. If it has the focus, the parent takes that, so that the Tab key goes on from there. */
function remove(/** @type {Element} */ parent, /** @type {Node} */ child) {
  if (child.contains(document.activeElement) && parent instanceof HTMLElement) {
    parent.tabIndex = -1;
    parent.focus({ preventScroll: true });
  }
  parent.removeChild(child);
}

/** @param {Described | undefined} old @param {Described} next @returns {Node} */
function patch(old, next) {
  const [tag, ...classes] = next.shape.split(".");
  if (tag === TEXT) {
    next.node = old?.node ?? new Text();
    if (old?.attributes.text !== next.attributes.text) next.node.nodeValue = String(next.attributes.text);
    return next.node;
  }
  const node = /** @type {HTMLElement} */ (old?.node ?? document.createElement(tag));
  next.node = node;
  shown.set(node, next);
  if (!old) node.classList.add(...classes);
  if (next.attributes.html === undefined) patchChildren(node, old?.children ?? [], next.children);
  for (const name of Object.keys({ ...old?.attributes, ...next.attributes })) {
    const value = next.attributes[name];
    if (typeof value === "function") node.addEventListener(name, dispatch);
    else if (PROPERTIES.includes(name)) Reflect.get(node, name) === value || Reflect.set(node, name, value ?? "");
    else if (value === old?.attributes[name] || name === "key") continue;
    else if (name === "html") node.innerHTML = String(value ?? "");
    else if (value === false || value === undefined || value === null) node.removeAttribute(name);
    else node.setAttribute(name, value === true ? "" : String(value));
  }
  return node;
}

/** Calls an element's listener. Until a listener's promise has settled, the element ignores further events. */
async function dispatch(/** @type {Event} */ event) {
  const node = /** @type {HTMLElement} */ (event.currentTarget);
  const listener = shown.get(node)?.attributes[event.type];
  if (event.type === "submit") event.preventDefault();
  if (typeof listener !== "function" || node.ariaBusy) return;
  try {
    const result = listener(event);
    if (!(result instanceof Promise)) return;
    node.ariaBusy = "true";
    redraw();
    await result;
  } catch (error) {
    app?.onError(error);
  } finally {
    node.ariaBusy = null;
    redraw();
  }
}
