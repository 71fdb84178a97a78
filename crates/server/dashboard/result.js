// Shows what a run has returned: its failure and warnings first, then its text, tables and charts.

import { draft } from "./data.js";
import { stringify } from "./json.js";
import { el } from "./view.js";
import { badge, failure, note, notice, paged, skillLink } from "./widgets.js";
import { t, term } from "./words.js";

/** @typedef {import("./data.js").Json} Json */
/** @typedef {import("./view.js").Child} Child */

const ALARMING = /^(danger|caution|warning|critical|unsafe)$/i;

/** @param {unknown} value @returns {value is Json} */
const isRecord = (value) => !!value && typeof value === "object" && !Array.isArray(value);

/** Returns what a reader must not miss in a run. @param {Json} run @returns {string[]} */
export function warningsOf({ output, logs, fallback }) {
  const fields = isRecord(output) ? output : {};
  const own = [fields.warnings ?? fields.warning].flat().filter(Boolean);
  const verdicts = Object.entries(fields).filter(([, value]) => typeof value === "string" && ALARMING.test(value));
  return [
    ...verdicts.map(([key, value]) => `${term(key)}: ${term(value)}`),
    ...own.map((warning) => (typeof warning === "string" ? warning : stringify(warning))),
    ...logs.flatMap((/** @type {Json} */ log) => (log.level === "warn" ? [log.message] : [])),
    ...(fallback?.skill ? [t("{0} ran instead, because: {1}", fallback.skill, fallback.cause.message)] : []),
  ];
}

/** @param {Json} run */
export function verdict(run) {
  const count = warningsOf(run).length;
  if (!run.ok) return badge(t("failed"), "error");
  return count ? badge(t("warnings: {0}", count), "warning") : badge(t("ok"), "good");
}

/** @param {Json} run A run that has just ended, or a recorded one. @param {string} [skill] */
export function result(run, skill = run.skill) {
  const warnings = warningsOf(run);
  const isOnItsPage = location.hash.startsWith("#/skill/");
  const toGrant = run.error?.code === "permission_denied" && !isOnItsPage && skillLink(skill);
  const logs = run.logs.flatMap((/** @type {Json} */ log) => (log.level === "warn" ? [] : [log.message]));
  const tone = run.output?.verdict === "danger" ? "error" : "warning";
  return el(
    "div.result",
    { key: run.id },
    el("p", {}, verdict(run)),
    failure(run.error, toGrant),
    warnings.length > 0 &&
      notice(
        tone,
        warnings.map((warning) => el("p", {}, `⚠ ${warning}`)),
      ),
    run.output_cut && note(t("The output was too long to record whole. Its lists and texts are cut short here.")),
    // A chart follows the text that explains it, and comes before data that may be long.
    typeof (run.output?.text ?? run.output) === "string" ? [output(run), files(run)] : [files(run), output(run)],
    logs.length > 0 && el("details", {}, el("summary", {}, t("Log")), el("pre", {}, logs.join("\n"))),
  );
}

/** @param {Json} run */
function output({ id, output }) {
  if (output === null) return undefined;
  if (typeof output !== "object") return text(String(output));
  const raw = el("details", {}, el("summary", {}, "JSON"), el("pre", {}, stringify(output, 2)));
  // A text that the script has written for people starts with the warnings, which are shown already.
  if (typeof output.text === "string" && Array.isArray(output.warnings)) {
    const shown = new Set(output.warnings.map((/** @type {unknown} */ warning) => `⚠ ${warning}`));
    const lines = output.text.split("\n").filter((/** @type {string} */ line) => !shown.has(line));
    return [text(lines.join("\n")), raw];
  }
  const rest = Object.entries(output).filter(([key]) => key !== "warnings");
  return [data(Array.isArray(output) ? output : Object.fromEntries(rest), `run ${id}`), raw];
}

/** Shows text with its line breaks, and any Markdown table in it as a table. @param {string} whole */
function text(whole) {
  const cells = (/** @type {string} */ line) =>
    line
      .trim()
      .replace(/(?<!\\)\|$/, "")
      .split(/(?<!\\)\|/)
      .slice(1)
      .map((cell) => cell.trim().replaceAll("\\|", "|"));
  // The parts are texts and tables in turn.
  return whole.split(/^(\|.*\r?\n\|[ :|]*-[ :|-]*(?:\r?\n\|.*)*)$/m).map((part, at) => {
    if (at % 2 === 0)
      return part.split(/\n{2,}/).map((lines) => lines.trim() && el("p.text", {}, lines.replace(/^\n|\n$/g, "")));
    const [head, , ...rows] = part.split("\n").map(cells);
    return grid(head.map(term), rows);
  });
}

/** @param {string[]} head @param {Child[][]} rows */
function grid(head, rows) {
  const row = (/** @type {string} */ tag, /** @type {Child[]} */ cells) =>
    el(
      "tr",
      {},
      cells.map((cell) => el(tag, {}, cell)),
    );
  return el(
    "div.scroll",
    {},
    el(
      "table",
      {},
      row("th", head),
      rows.map((cells) => row("td", cells)),
    ),
  );
}

/**
 * Shows any value: a list of records as a table, and a record as labelled values.
 * @param {unknown} value
 * @param {string} place Where it is, so that a long list remembers how much of it is shown.
 * @returns {Child}
 */
export function data(value, place) {
  if (value === null || value === undefined) return "–";
  if (typeof value === "boolean") return t(value ? "yes" : "no");
  if (typeof value === "string" && value.includes("\n")) return text(value);
  if (typeof value !== "object") return String(value);
  if (!Object.keys(value).length) return "–";
  if (!Array.isArray(value)) {
    const pair = (/** @type {[string, unknown]} */ [key, field]) => [
      el("dt", {}, term(key)),
      el("dd", {}, data(field, `${place}.${key}`)),
    ];
    return el("dl", {}, Object.entries(value).map(pair));
  }
  return paged(
    value,
    draft(place, () => ({ shown: 50 })),
    (some) => {
      const listed = (/** @type {unknown} */ item, /** @type {number} */ at) =>
        el("div", {}, Array.isArray(item) ? stringify(item) : data(item, `${place}.${at}`));
      if (!some.every(isRecord)) return some.map(listed);
      const keys = [...new Set(some.flatMap(Object.keys))];
      return grid(
        keys.map(term),
        some.map((item, at) => keys.map((key) => data(item[key], `${place}.${at}.${key}`))),
      );
    },
  );
}

/** Shows the images that the run has made, and links to its other files. @param {Json} run */
function files({ id, calls }) {
  const one = (/** @type {string} */ path, /** @type {string} */ url) => {
    const name = path.split(/[/\\]/).pop();
    const image = /\.(svg|png|jpe?g|gif|webp)$/i.test(path) && el("img", { src: url, alt: t("Image") });
    return el("figure", {}, image, el("figcaption", {}, el("a", { href: url, download: name }, name)));
  };
  return calls.map((/** @type {Json} */ call, /** @type {number} */ index) => {
    const url = `/v1/runs/${id}/calls/${index}/file`;
    const others = call.files?.map((/** @type {string} */ path, /** @type {number} */ at) =>
      one(path, `${url}?position=${at}`),
    );
    return id && [call.file && one(call.file, url), others];
  });
}
