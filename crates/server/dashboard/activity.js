// The pages for runs and schedules.

import { api, badge, block, button, card, el, field, fill, form, skillLink, table, toast, when } from "./ui.js";
import { t } from "./words.js";

/** @typedef {import("./ui.js").Json} Json */
/** @typedef {import("./ui.js").Page} Page */

/** @param {boolean} ok */
const verdict = (ok) => badge(t(ok ? "ok" : "failed"), ok ? "good" : "error");

/** @param {Json} run A run that has just ended, or a recorded one. */
export function outcome(run) {
  const error = run.error && el("p.error", {}, [run.error.message, run.error.hint].filter(Boolean).join("; "));
  return [el("p", {}, verdict(run.ok)), error, block(run.output), block(run.logs.map((/** @type {Json} */ log) => `${log.level} ${log.message}`).join("\n"))];
}

/** @returns {Promise<Page>} */
export async function runsPage() {
  const list = el("section.card", {});
  /** @type {Json[]} */
  let runs = [];
  const row = (/** @type {Json} */ run) => [
    el("a", { href: `#/run/${run.id}` }, when(run.started_at)),
    skillLink(run.skill),
    [verdict(run.ok), el("p.faint.clamp", {}, run.error?.message)],
    t(run.by),
    run.calls.length,
    `${run.duration_ms} ms`,
  ];
  /** @param {number} [cursor] @returns {Promise<void>} */
  const load = async (cursor) => {
    const page = await api(cursor ? `runs?cursor=${cursor}` : "runs");
    runs = [...(cursor ? runs : []), ...page.runs];
    fill(list, table(["Started", "Skill", "Result", "By", "Calls", "Time"], runs.map(row), "Nothing has run yet."), page.next_cursor && button("Show more", () => load(page.next_cursor)));
  };
  await load();
  return { nodes: [el("h1", {}, t("Runs")), list], onRun: () => runs.length <= 50 && load() };
}

/** @param {string} _scope @param {string} id @returns {Promise<Page>} */
export async function runPage(_scope, id) {
  const run = await api(`runs/${encodeURIComponent(id)}`);
  const row = (/** @type {Json} */ call) => [
    el("code", {}, call.tool),
    [el("code.faint", {}, JSON.stringify(call.arguments)), el("p.error", {}, call.error)],
    badge(t(call.status), call.status === "ok" ? "good" : "error"),
    call.decisions.map((/** @type {Json} */ decision) => el("p.faint", {}, `${decision.permission} (${decision.by})`)),
    `${call.duration_ms} ms`,
  ];
  const chart = (/** @type {Json} */ call, /** @type {number} */ at) => call.file && el("img", { src: `/v1/runs/${run.id}/calls/${at}/file`, alt: t("Chart") });
  const title = el("div.row", {}, el("h1", {}, skillLink(run.skill)), el("span.faint", {}, `${when(run.started_at)} · ${t(run.by)} · ${run.duration_ms} ms`));
  const calls = table(["Tool", "Arguments", "Result", "Allowed by", "Time"], run.calls.map(row), "This run called no tools.");
  return { nodes: [title, card("Result", outcome(run), run.calls.map(chart)), card("Calls", calls)] };
}

/** @param {string} scope @returns {Promise<Page>} */
export async function schedulesPage(scope) {
  const list = el("section.card", {});
  const row = (/** @type {Json} */ plan) => [
    [skillLink(plan.skill), el("p.faint.mono", {}, plan.prompt ?? JSON.stringify(plan.args))],
    [el("code", {}, plan.cron ?? plan.at ?? `${t("every")} ${plan.every}`), el("p.faint", {}, plan.tz)],
    when(plan.next_at),
    plan.last_at && [verdict(!plan.last_error), ` ${when(plan.last_at)}`, el("p.faint", {}, plan.last_error)],
    scope === "admin" && button("Remove", () => api(`schedules/${plan.id}`, "DELETE").then(load)),
  ];
  /** @returns {Promise<unknown>} */
  const load = async () => fill(list, table(["Skill", "When", "Next", "Last run", ""], (await api("schedules")).schedules.map(row), "There are no schedules."));
  const add = async (/** @type {Record<string, string>} */ { skill, kind, time, args }) => {
    const tz = kind === "every" ? undefined : Intl.DateTimeFormat().resolvedOptions().timeZone;
    const added = await api("schedules", "POST", { skill, [kind]: time, tz, args: JSON.parse(args || "{}") });
    if (added.warnings) toast(added.warnings.join("\n"), "warning");
    await load();
  };
  const kinds = el("select", { name: "kind", "aria-label": t("When") }, ["every", "cron", "at"].map((value) => el("option", { value }, t(value))));
  const fields = [field("skill", "Skill", { required: "" }), kinds, field("time", "10m, 0 8 * * *, or 2027-01-31 08:00", { required: "" }), field("args", "Arguments as JSON")];
  await load();
  return { nodes: [el("h1", {}, t("Schedules")), list, scope === "admin" && card("Add a schedule", form("Add", add, ...fields))], onRun: load };
}
