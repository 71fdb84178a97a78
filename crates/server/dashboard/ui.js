// The elements that pages are built from. Strings are always inserted as text, never as HTML.

import { t } from "./words.js";

/** @typedef {Node | string | number | false | null | undefined} Child */
/** @typedef {Record<string, any>} Json A response of the API. /openapi.json describes its fields. */
/** @typedef {{nodes: Child[], onReload?: () => unknown, onRun?: () => unknown}} Page */

/**
 * @param {string} shape A tag with its classes, as in "p.faint".
 * @param {Record<string, unknown>} attributes A value that is a function becomes the listener for the event of that name.
 * @param {(Child | Child[])[]} children
 */
export function el(shape, attributes, ...children) {
  const [tag, ...classes] = shape.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, (event) => attempt(() => value(event)));
    else if (value !== false && value !== undefined) node.setAttribute(name, String(value));
  }
  return fill(node, ...children);
}

/** @param {HTMLElement} node @param {(Child | Child[])[]} children */
export function fill(node, ...children) {
  node.replaceChildren(...children.flat().flatMap((child) => (child === 0 || child ? [child instanceof Node ? child : String(child)] : [])));
  return node;
}

/** @param {string} path @param {string} [method] @param {object} [body] @returns {Promise<Json>} */
export async function api(path, method = "GET", body = undefined) {
  const response = await fetch(`/v1/${path}`, { method, body: body instanceof Blob ? body : JSON.stringify(body) });
  if (response.status === 401) location.reload();
  const answer = response.status === 204 ? {} : await response.json();
  if (!response.ok) throw new Error(`${answer.detail}; ${answer.hint}`);
  return answer;
}

let toastTimer = 0;

/** @param {string} text @param {string} [tone] */
export function toast(text, tone = "good") {
  const node = Object.assign(document.querySelector("#toast") ?? {}, { textContent: text, className: tone });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (node.textContent = ""), tone === "good" ? 4000 : 12000);
}

/** Runs `work`, and shows the user any error that it throws. @param {() => unknown} work */
export async function attempt(work) {
  try {
    await work();
  } catch (error) {
    toast(error instanceof Error ? error.message : String(error), "error");
  }
}

/**
 * @param {string} label The label of the submit button.
 * @param {(values: Record<string, string>) => Promise<unknown>} submit
 * @param {Child[]} fields
 */
export function form(label, submit, ...fields) {
  const send = el("button.primary", {}, t(label));
  const onSubmit = async (/** @type {Event} */ event) => {
    event.preventDefault();
    const entries = [...new FormData(/** @type {HTMLFormElement} */ (event.target))];
    send.toggleAttribute("disabled", true);
    await submit(Object.fromEntries(entries.map(([name, value]) => [name, String(value)]))).finally(() => send.removeAttribute("disabled"));
  };
  return el("form.row", { submit: onSubmit }, fields, send);
}

/** @param {string} name @param {string} label @param {Record<string, unknown>} [more] */
export const field = (name, label, more = {}) => el("input.grow", { name, placeholder: t(label), "aria-label": t(label), autocomplete: "off", ...more });
/** @param {string} label @param {() => unknown} click */
export const button = (label, click) => el("button.small", { type: "button", click }, t(label));
/** @param {string} title @param {(Child | Child[])[]} children */
export const card = (title, ...children) => el("section.card", {}, el("h2", {}, t(title)), ...children);
/** @param {string} text @param {string} [tone] */
export const badge = (text, tone = "faint") => el(`span.badge.${tone}`, {}, text);
/** @param {string} name */
export const skillLink = (name) => el("a", { href: `#/skill/${encodeURIComponent(name)}` }, name);
/** @param {string | null} time */
export const when = (time) => (time ? new Date(time).toLocaleString(document.documentElement.lang) : "–");
/** @param {unknown} value */
export const block = (value) => el("pre", {}, typeof value === "string" || value === null ? value : JSON.stringify(value, null, 2));

/** @param {string[]} heads @param {(Child | Child[])[][]} rows @param {string} ifEmpty */
export function table(heads, rows, ifEmpty) {
  if (!rows.length) return el("p.faint", {}, t(ifEmpty));
  const head = el("tr", {}, heads.map((label) => el("th", {}, t(label))));
  return el("table", {}, head, rows.map((cells) => el("tr", {}, cells.map((cell) => el("td", {}, cell)))));
}

/** @param {Json[]} found */
export function diagnostics(found) {
  const line = (/** @type {Json} */ one) => el("p", {}, badge(one.code, one.severity), ` ${one.message} `, el("code.faint", {}, `${one.path}:${one.line}`));
  return found.slice(0, 200).map(line);
}
