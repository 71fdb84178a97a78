// The parts that several pages have. Each label is given in English, and is translated here.

import { explain } from "./errors.js";
import { el, redraw } from "./view.js";
import { t } from "./words.js";

/** @typedef {import("./data.js").Json} Json */
/** @typedef {import("./view.js").Child} Child */

/** @param {string} label @param {() => unknown} click @param {string} [kind] */
export const button = (label, click, kind = "small") =>
  el(`button.${kind}`, { type: "button", key: label, click }, t(label));
/** @param {string} title @param {Child[]} children */
export const card = (title, ...children) => el("section.card", { key: title }, el("h2", {}, t(title)), children);
/** @param {string} text @param {string} [tone] */
export const badge = (text, tone = "faint") => el(`span.badge.${tone}`, {}, text);
/** @param {Child[]} children */
export const note = (...children) => el("p.faint", {}, children);
/** @param {string} name */
export const skillLink = (name) => el("a", { href: `#/skill/${encodeURIComponent(name)}` }, name);
/** @param {string | null} time */
export const when = (time) => (time ? new Date(time).toLocaleString(document.documentElement.lang) : "–");
/** @param {number} value */
export const number = (value) => value.toLocaleString(document.documentElement.lang);
/** @param {number} milliseconds */
export const duration = (milliseconds) =>
  milliseconds < 1000 ? `${milliseconds} ms` : `${(milliseconds / 1000).toFixed(1)} s`;
/** @param {string} tone @param {Child[]} children */
export const notice = (tone, ...children) => el(`div.notice.${tone}`, { role: "alert" }, children);
/** @param {string} title @param {Child[]} children */
export const heading = (title, ...children) => el("div.row.heading", {}, el("h1", {}, t(title)), children);

/** Shows a failed request or run. @param {Json | undefined | null} problem @param {Child[]} actions */
export function failure(problem, ...actions) {
  if (!problem) return undefined;
  const { text, hint, original } = explain(problem);
  const more = original && el("details", {}, el("summary", {}, t("Original message")), original);
  return notice("error", el("p", {}, text), hint && note(hint), more, actions);
}

/** @param {import("./data.js").Loaded} loaded @param {(value: Json) => Child} describe */
export const whenLoaded = ({ value, error }, describe) =>
  value ? describe(value) : (failure(error) ?? note(t("Loading…")));

/**
 * A table that becomes a list of labelled values on a narrow screen.
 * @template T
 * @param {T[]} items
 * @param {Record<string, (item: T) => Child>} columns What each column shows, by its label.
 * @param {{key: (item: T) => unknown, ifEmpty?: string}} options
 */
export function table(items, columns, { key, ifEmpty = "" }) {
  if (!items.length) return note(t(ifEmpty));
  const row = (/** @type {T} */ item) =>
    Object.entries(columns).map(([label, cell]) => el("td", { "data-label": t(label) }, el("div", {}, cell(item))));
  const head = Object.keys(columns).map((label) => el("th", {}, t(label)));
  const rows = items.map((item) => el("tr", { key: key(item) }, row(item)));
  return el("table.list", {}, el("thead", {}, el("tr", {}, head)), el("tbody", {}, rows));
}

/**
 * Shows the start of a long list, says how long it is, and offers the rest.
 * @template T
 * @param {T[]} items
 * @param {{shown: number}} state
 * @param {(some: T[]) => Child} describe
 */
export function paged(items, state, describe) {
  const count = t("{0} of {1} are shown.", number(state.shown), number(items.length));
  const more =
    items.length > state.shown &&
    note(
      count,
      " ",
      button("Show more", () => (state.shown *= 3)),
    );
  return [describe(items.slice(0, state.shown)), more];
}

/** Lists diagnostics, the errors first. @param {Json[]} found @param {{shown: number}} state */
export function diagnostics(found, state) {
  const sorted = [...found].sort((a, b) => Number(b.severity === "error") - Number(a.severity === "error"));
  const line = (/** @type {Json} */ { code, severity, message, path, line }) =>
    el("p", {}, badge(t(code), severity), ` ${message} `, el("code.faint", {}, `${path}:${line}`));
  return paged(sorted, state, (some) => some.map(line));
}

/** @type {{text: string, tone: string, timer?: number}} */
const message = { text: "", tone: "good" };

/** Tells the user of something for a few seconds. @param {string} text @param {string} [tone] */
export function toast(text, tone = "good") {
  clearTimeout(message.timer);
  const timer = setTimeout(() => toast(""), tone === "good" ? 4000 : 12000);
  Object.assign(message, { text, tone, timer: text ? timer : clearTimeout(timer) });
  redraw();
}

export const toastView = () => el(`output.${message.tone}`, { id: "toast", role: "status" }, message.text);
