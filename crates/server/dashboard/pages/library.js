// The library: every skill, what is wrong with any, and uploads.

import { change, draft, usePages } from "../data.js";
import { el } from "../view.js";
import { badge, button, diagnostics, failure, heading, note, notice, number, whenLoaded } from "../widgets.js";
import { t } from "../words.js";

/** @typedef {import("../data.js").Json} Json */

/** @type {Record<string, string>} */
const UPLOAD_WARNINGS = {
  twin_left_out: "{0} was left out, because another skill in the archive has the same name.",
  file_left_out: "{0} was left out, because it may hold credentials.",
  disabled: "{0} is disabled, so nothing uses it until it is enabled.",
  replaces_built_in: "{0} replaces the built-in skill of that name.",
};

/** @param {Json} skill */
export const badges = (skill) => [
  skill.status === "disabled" && badge(t("disabled"), "error"),
  skill.version && badge(skill.version),
  skill.category && badge(skill.category),
  skill.built_in && badge(t("built in")),
  skill.uploaded && badge(t("uploaded")),
  skill.disable_model_invocation && badge(t("users only"), "warning"),
  skill.unavailable && badge(t("unavailable"), "warning"),
];

/** @param {import("../main.js").Visit} visit */
export function libraryPage({ mayUpload }) {
  /** @type {{query: string, count: number, shown: number, isOpen: boolean, stored?: Json, problem?: Json}} */
  const state = draft("library", () => ({ query: "", count: 1, shown: 50, isOpen: false }));
  const url = `/v1/skills?disabled=true&limit=60&query=${encodeURIComponent(state.query)}`;
  const { first, items, hasMore } = usePages(url, { field: "skills", id: "name", count: state.count });
  const input = (/** @type {{target: HTMLInputElement}} */ { target }) =>
    Object.assign(state, { query: target.value, count: 1 });
  const label = t("Search in English or Chinese");
  const search = el("input.grow", {
    type: "search",
    value: state.query,
    placeholder: label,
    "aria-label": label,
    input,
  });
  return [
    heading(
      "Library",
      first.value && el("span.faint", { id: "total" }, number(first.value.total)),
      search,
      mayUpload && uploader(state),
    ),
    failure(state.problem),
    state.stored && stored(state.stored),
    whenLoaded(first, (page) => [
      problems(page.diagnostics, state),
      el("div.grid", {}, items.map(tile)),
      !items.length && note(t("No skill matches.")),
      hasMore &&
        el(
          "div",
          {},
          button("Show more", () => state.count++),
        ),
    ]),
  ];
}

/** @param {Json} skill */
function tile(skill) {
  const title = el("div.row", {}, el("strong", {}, skill.name), badges(skill));
  const href = `#/skill/${encodeURIComponent(skill.name)}`;
  return el("a.card", { key: skill.name, href }, title, el("p.faint.clamp", {}, skill.description));
}

/** @param {Json[]} found @param {{shown: number, isOpen: boolean}} state */
function problems(found, state) {
  const errors = found.filter(({ severity }) => severity === "error").length;
  const counts = t("Errors: {0}. Warnings: {1}.", number(errors), number(found.length - errors));
  const toggle = (/** @type {{target: HTMLDetailsElement}} */ { target }) => (state.isOpen = target.open);
  const summary = el("summary", {}, el(errors ? "span.error" : "span.warning", {}, counts));
  return (
    found.length > 0 &&
    el("details.card", { open: state.isOpen, toggle }, summary, state.isOpen && diagnostics(found, state))
  );
}

/** @param {{stored?: Json, problem?: unknown}} state */
function uploader(state) {
  const upload = async (/** @type {{target: HTMLInputElement}} */ { target }) => {
    Object.assign(state, { stored: undefined, problem: undefined });
    state.stored = await change("/v1/skills", "POST", target.files?.[0]).catch((error) => void (state.problem = error));
    target.value = "";
  };
  const chooser = el("input", {
    id: "archive",
    type: "file",
    accept: ".zip,.skill,.gz,.tgz",
    hidden: true,
    change: upload,
  });
  return [button("Upload a ZIP", () => document.getElementById("archive")?.click(), "primary"), chooser];
}

/** @param {Json} report */
function stored({ skills, warnings }) {
  const names = skills.map((/** @type {Json} */ skill) => `${skill.name} #${skill.revision}`).join(", ");
  const line = (/** @type {Json} */ { code, subject, message }) =>
    el("p", {}, "⚠ ", t(UPLOAD_WARNINGS[code] ?? message, subject));
  return notice(warnings.length ? "warning" : "good", warnings.map(line), el("p", {}, t("Stored: {0}", names)));
}
