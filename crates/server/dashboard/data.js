// What the server says. A page names what it shows each time that it is drawn, and this module keeps exactly that fresh.

import { parse, stringify } from "./json.js";
import { drawNow, redraw } from "./view.js";

/** @typedef {Record<string, any>} Json A response of the API. /openapi.json describes its fields. */
/** @typedef {{value?: Json, error?: Problem}} Loaded Both are missing until the first response has come. */
/** @typedef {(response: Response) => Promise<Json>} Reader */
/** @typedef {Loaded & {url: string, loadedUrl?: string, expires: number, loading?: Promise<void>, isOutdated: boolean}} Entry */

/** Not every change sends an event, so a response is fetched again after this many milliseconds. */
const LIFETIME = 4000;
/** A slow request is repeated less often, so that it takes at most this share of the time. */
const MAX_LOAD = 1 / 30;
/** How many responses are kept for pages that the user may go back to. */
const MAX_KEPT = 200;

/** @type {Map<string, Entry>} */
const entries = new Map();
/** @type {Set<Entry>} */
const inUse = new Set();
/** @type {Map<string, any>} */
const drafts = new Map();

/** A request that the server refused, or did not answer. */
export class Problem extends Error {
  /** @param {Json} body */
  constructor(body) {
    super(body.detail ?? body.message);
    /** @type {string} */
    this.code = body.code;
    /** @type {string} */
    this.hint = body.hint ?? "";
  }
}

/** @param {string} url @param {string} [method] @param {object} [body] @param {Reader} [read] @returns {Promise<Json>} */
export async function request(url, method = "GET", body = undefined, read = (response) => response.text().then(parse)) {
  const unreachable = { code: "unreachable", detail: "the server did not answer" };
  const sent = fetch(url, { method, body: body instanceof Blob ? body : stringify(body) });
  const response = await sent.catch(() => Promise.reject(new Problem(unreachable)));
  if (response.status === 401) location.reload();
  if (!response.ok) throw new Problem(await response.json().catch(() => unreachable));
  return response.status === 204 ? {} : read(response);
}

/** Sends a change, and returns its response once the page shows the result. */
export async function change(/** @type {string} */ url, method = "POST", body = {}) {
  try {
    return await request(url, method, body);
  } finally {
    await refresh();
  }
}

/**
 * Returns what is known of a URL, and fetches it if that is old.
 * @param {string} url
 * @param {{slot?: string, read?: Reader}} [options] The response of a slot stays on show while its next URL loads.
 * @returns {Loaded}
 */
export function use(url, { slot = url, read } = {}) {
  const entry = entries.get(slot) ?? { url, expires: 0, isOutdated: true };
  entries.delete(slot);
  entries.set(slot, entry);
  inUse.add(entry);
  if (entries.size > MAX_KEPT + inUse.size) entries.delete([...entries.keys()][0]);
  entry.url = url;
  if (!entry.loading && (entry.isOutdated || entry.loadedUrl !== url || entry.expires < Date.now())) {
    entry.loading = load(entry, read);
  }
  return entry;
}

/** @param {Entry} entry @param {Reader} [read] */
async function load(entry, read) {
  const started = Date.now();
  entry.isOutdated = false;
  entry.loadedUrl = entry.url;
  try {
    Object.assign(entry, { value: await request(entry.url, "GET", undefined, read), error: undefined });
  } catch (error) {
    entry.error = error instanceof Problem ? error : new Problem({ code: "unreachable", detail: String(error) });
    // The header says that the server is away, so what was last known can stay.
    if (entry.error.code !== "unreachable") entry.value = undefined;
  }
  entry.expires = Date.now() + Math.max(LIFETIME, (Date.now() - started) / MAX_LOAD);
  entry.loading = undefined;
  redraw();
}

/**
 * Returns the first `count` pages of a list as one. `first` is the whole first response.
 * @param {string} url It must have a query.
 * @param {{field: string, id: string, count: number}} list The field with the items, and the field that names an item.
 */
export function usePages(url, { field, id, count }) {
  const slot = url.split("?")[0];
  const first = use(url, { slot: `${slot} 0` });
  const pages = [first];
  while (pages.length < count && pages.at(-1)?.value?.next_cursor) {
    const cursor = encodeURIComponent(pages.at(-1)?.value?.next_cursor);
    pages.push(use(`${url}&cursor=${cursor}`, { slot: `${slot} ${pages.length}` }));
  }
  /** @type {Json[]} */
  const all = pages.flatMap((page) => page.value?.[field] ?? []);
  // Pages overlap for a moment while new items push older ones down.
  const items = [...new Map(all.map((item) => [item[id], item])).values()];
  return { first, items, hasMore: !!pages.at(-1)?.value?.next_cursor };
}

/** Marks the responses whose URL matches as old, and returns once those on show have been fetched again. */
export async function refresh(pattern = /./) {
  for (const entry of entries.values()) entry.isOutdated ||= pattern.test(entry.url);
  // A request that was already on its way may have missed the change, so there are two rounds.
  for (let round = 0; round < 2; round++) {
    inUse.clear();
    drawNow();
    await Promise.all([...inUse].map((entry) => entry.loading));
  }
}

/** Redraws if something on show has expired. */
export function poll() {
  if (document.hidden || ![...inUse].some((entry) => entry.expires < Date.now())) return;
  inUse.clear();
  redraw();
}

/**
 * Returns what the user has typed or chosen in some place. It lasts until the browser loads the dashboard again.
 * @template T
 * @param {string} place
 * @param {() => T} create
 * @returns {T}
 */
export function draft(place, create) {
  if (!drafts.has(place)) drafts.set(place, create());
  return drafts.get(place);
}

/** @param {string} place */
export const discardDraft = (place) => drafts.delete(place);
/** @param {string} name */
export const skillUrl = (name) => `/v1/skills/${encodeURIComponent(name)}`;
