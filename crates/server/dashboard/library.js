// The library page, and the playground that shows how a request is routed.

import { api, badge, block, button, card, diagnostics, el, field, fill, form, skillLink, toast } from "./ui.js";
import { t } from "./words.js";

/** @typedef {import("./ui.js").Json} Json */
/** @typedef {import("./ui.js").Page} Page */

/** @param {Json} skill */
export function badges(skill) {
  return [
    skill.version && badge(skill.version),
    skill.category && badge(skill.category),
    skill.built_in && badge(t("built in")),
    skill.uploaded && badge(t("uploaded")),
    skill.disable_model_invocation && badge(t("users only"), "warning"),
    skill.unavailable && badge(t("unavailable"), "warning"),
  ];
}

/** @param {Json} skill An entry in the list of skills, or a match of a search. */
function tile(skill) {
  const title = el("div.row", {}, el("strong", {}, skill.name), badges(skill));
  return el("a.card", { href: `#/skill/${encodeURIComponent(skill.name)}` }, title, el("p.faint.clamp", {}, skill.description));
}

/** @param {string} scope @returns {Promise<Page>} */
export async function libraryPage(scope) {
  const [count, problems, tiles, more] = [el("span.faint", {}), el("details.card", {}), el("div.grid", {}), el("div", {})];
  let [query, turn] = ["", 0];
  const load = async (cursor = "") => {
    const own = ++turn;
    const list = await api(`skills?limit=60&cursor=${encodeURIComponent(cursor)}`);
    const found = query && relevant(await api("search", "POST", { query, limit: 30 }));
    if (own !== turn) return;
    fill(count, list.total);
    fill(tiles, cursor ? [...tiles.children] : [], (found || list.skills).map(tile));
    fill(more, !tiles.children.length && el("p.faint", {}, t("No skill matches.")), !query && list.next_cursor && button("Show more", () => load(list.next_cursor)));
    if (!cursor) fill(problems, el("summary.warning", {}, `${t("Diagnostics")}: ${list.diagnostics.length}`), diagnostics(list.diagnostics)).hidden = !list.diagnostics.length;
  };
  const input = (/** @type {{target: HTMLInputElement}} */ { target }) => {
    query = target.value.trim();
    return load();
  };
  const change = async (/** @type {{target: HTMLInputElement}} */ { target }) => {
    const stored = await api("skills", "POST", target.files?.[0]).finally(() => (target.value = ""));
    toast(`${t("Stored")}: ${stored.skills.map((/** @type {Json} */ skill) => `${skill.name} #${skill.revision}`).join(", ")}`);
  };
  const chooser = el("input", { type: "file", accept: ".zip,.skill,.gz,.tgz", hidden: "", change });
  const upload = scope === "admin" && el("button.primary", { click: () => chooser.click() }, t("Upload a ZIP"));
  await load();
  const top = el("div.row", {}, el("h1", {}, t("Library")), count, field("query", "Search in English or Chinese", { type: "search", input }), upload, chooser);
  return { nodes: [top, problems, tiles, more], onReload: load };
}

/** @returns {Promise<Page>} */
export async function playgroundPage() {
  const result = el("div.split", {});
  /** @type {Record<string, [string, string]>} */
  const verdicts = { activate: ["The first skill fits", "good"], shortlist: ["One of these may fit", "warning"], none: ["Probably no skill fits", "faint"] };
  const route = async (/** @type {Record<string, string>} */ { query }) => {
    const found = await api("search", "POST", { query, limit: 8 });
    const matches = relevant(found);
    const seen = el("div", {});
    const preview = async (/** @type {string[]} */ names) => {
      const context = await api("context", "POST", { query, active_skill_names: names, arguments: query });
      fill(seen, card("What the model sees", el("p.faint", {}, `${[t("Catalog"), ...names].join(" + ")}: ${context.tokens} ${t("tokens")}`), block(context.prompt)));
    };
    const line = (/** @type {Json} */ match) => [
      el("div.row", {}, el("meter", { value: match.score / matches[0].score }), skillLink(match.name), el("span.faint.grow", {}, match.score.toFixed(2)), button("Load", () => preview([match.name]))),
      el("p.faint", {}, match.why),
    ];
    const [verdict, tone] = verdicts[found.decision];
    await preview(found.decision === "activate" ? [matches[0].name] : []);
    fill(result, seen, card("Routing", el("p", {}, badge(t(verdict), tone), ` ${t("confidence")} ${found.confidence.toFixed(2)}`), matches.flatMap(line)));
  };
  const about = el("p.faint", {}, t("See which skill a request finds, why, and what a model would be shown."));
  return { nodes: [el("h1", {}, t("Playground")), about, form("Route", route, field("query", "A request", { required: "" })), result] };
}

/**
 * Returns the matches of a search that have anything in common with the request.
 * @param {Json} found
 * @returns {Json[]}
 */
function relevant(found) {
  return found.matches.filter((/** @type {Json} */ match) => match.score > 0);
}
