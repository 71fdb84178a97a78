// The record of runs, and the page of one run. The filters are in the address, so that other pages can link to them.

import { draft, use, usePages } from "../data.js";
import { explain } from "../errors.js";
import { choiceField, formState, suggestingField, textField } from "../fields.js";
import { data, result, verdict } from "../result.js";
import { el } from "../view.js";
import { badge, button, card, duration, heading, note, skillLink, table, when, whenLoaded } from "../widgets.js";
import { t } from "../words.js";

/** @typedef {import("../data.js").Json} Json */
/** @typedef {Record<string, (item: Json) => import("../view.js").Child>} Columns */

/** Returns the names of the skills that match what has been typed so far. @param {string} typed @returns {string[]} */
export function skillNames(typed) {
  const page = use(`/v1/skills?limit=30&query=${encodeURIComponent(typed)}`, { slot: "names" }).value;
  return page?.skills.map((/** @type {Json} */ skill) => skill.name) ?? [];
}

/** @param {Json} run */
const startedBy = ({ by, schedule }) =>
  schedule ? el("a", { href: `#/schedules?id=${schedule}` }, t("schedule {0}", schedule)) : t(by);

/** Returns the start of a day in the reader's time zone. @param {string | null} date @param {number} daysLater */
function midnight(date, daysLater) {
  const time = new Date(`${date}T00:00`);
  time.setDate(time.getDate() + daysLater);
  return time.toJSON();
}

/** @param {import("../main.js").Visit} visit */
export function runsPage({ query }) {
  const state = formState(Object.fromEntries(query));
  const { skill, ok, schedule, from, to } = state.values;
  const given = (/** @type {Json} */ all) => new URLSearchParams(Object.entries(all).filter(([, value]) => value));
  const url = `/v1/runs?${given({ skill, ok, schedule, since: midnight(from, 0), until: midnight(to, 1), limit: "50" })}`;
  const pages = draft(url, () => ({ count: 1 }));
  const { first, items, hasMore } = usePages(url, { field: "runs", id: "id", count: pages.count });
  const changed = () => history.replaceState(history.state, "", `#/runs?${given(state.values)}`);
  const filters = el(
    "div.fields.card",
    {},
    suggestingField(state, { name: "skill", label: t("Skill"), changed }, skillNames(skill ?? "")),
    choiceField(state, { name: "ok", label: t("Result"), changed }, [
      ["", t("any")],
      ["false", t("failed")],
      ["true", t("ok")],
    ]),
    textField(state, { name: "from", label: t("From"), changed }, { type: "date" }),
    textField(state, { name: "to", label: t("To"), changed }, { type: "date" }),
    textField(state, { name: "schedule", label: t("Schedule"), changed }, { type: "number", min: 1 }),
  );
  /** @type {Columns} */
  const columns = {
    Started: (run) => el("a", { href: `#/run/${run.id}` }, when(run.started_at)),
    Skill: (run) => skillLink(run.skill),
    Result: (run) => [verdict(run), run.error && el("p.faint.clamp", {}, explain(run.error).text)],
    By: startedBy,
    Time: (run) => duration(run.duration_ms),
  };
  const ifEmpty = query.size ? "No run matches." : "Nothing has run yet.";
  const list = () => [
    table(items, columns, { key: (run) => run.id, ifEmpty }),
    hasMore && button("Show more", () => pages.count++),
  ];
  return [heading("Runs"), filters, el("section.card", {}, whenLoaded(first, list))];
}

/** @param {import("../main.js").Visit} visit */
export function runPage({ name: id }) {
  const decision = (/** @type {Json} */ { permission, by }) => note(`${permission} (${t(by)})`);
  /** @type {Columns} */
  const columns = {
    Tool: (call) => el("code", {}, call.tool),
    Arguments: (call) => data(call.arguments, `call ${id}`),
    Result: (call) => [
      badge(t(call.status), call.status === "ok" ? "good" : "error"),
      call.error && note(explain({ message: call.error }).text),
    ],
    "Allowed by": (call) => call.decisions.map(decision),
    Time: (call) => duration(call.duration_ms),
  };
  return whenLoaded(use(`/v1/runs/${encodeURIComponent(id)}`), (run) => [
    el(
      "div.row",
      {},
      el("h1", {}, skillLink(run.skill)),
      note(when(run.started_at), " · ", startedBy(run), " · ", duration(run.duration_ms)),
    ),
    card("Result", result(run)),
    Object.keys(run.args ?? {}).length > 0 && card("Arguments", data(run.args, `arguments of ${id}`)),
    card("Calls", table(run.calls, columns, { key: (call) => call.tool, ifEmpty: "This run called no tools." })),
  ]);
}
