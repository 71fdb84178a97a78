// The schedules, each with how it is really doing.

import { change, draft, use } from "../data.js";
import { explain } from "../errors.js";
import { data, verdict, warningsOf } from "../result.js";
import { el } from "../view.js";
import { badge, button, heading, note, notice, paged, skillLink, when, whenLoaded } from "../widgets.js";
import { t } from "../words.js";

/** @typedef {import("../data.js").Json} Json */

/** The label and the tone of each state. @type {Record<string, [string, string]>} */
const STATES = {
  overdue: ["running for too long", "warning"],
  running: ["running", "faint"],
  paused: ["paused", "faint"],
  failed: ["failed", "error"],
  warning: ["needs attention", "warning"],
  done: ["done", "faint"],
  waiting: ["not run yet", "faint"],
  ok: ["ok", "good"],
};
/** @type {Record<string, string>} */
const PROBLEMS = {
  grant_missing: "The skill has not been granted {0}, so a run that needs it will fail. Grant it on the skill's page.",
  channel_unknown: "No channel is named {0}, so its messages will fail. Edit the schedule to choose one.",
  channel_unclear: "There are several channels, so its messages will fail. Edit the schedule to choose one.",
  no_channel: "It can send messages, but there is no channel. Run `jineng notify add` on the server.",
  no_model: "It has a prompt, but there is no model. Run `jineng model` on the server.",
  skill_disabled: "{0} is disabled.",
  argument_unknown: "{0} is not a parameter of this skill, so it may have no effect.",
  twin: "Schedule {0} is the same, so it runs twice each time.",
  time_missed: "Its time passed while it was paused. Run it now, or edit it.",
};

/** @param {import("../main.js").Visit} visit */
export function schedulesPage({ query, isAdmin }) {
  const only = query.get("id");
  const list = (/** @type {Json} */ { schedules }) => {
    const shown = schedules.filter((/** @type {Json} */ { id }) => !only || String(id) === only);
    const cards = paged(
      shown,
      draft("schedules", () => ({ shown: 50 })),
      (some) => some.map((one) => scheduleCard(one, isAdmin)),
    );
    return shown.length ? cards : note(t(only ? "That schedule has been removed." : "There are no schedules."));
  };
  const add = isAdmin && el("a.button.primary", { href: "#/schedule/new" }, t("Add a schedule"));
  const all = only && el("a", { href: "#/schedules" }, t("Show all"));
  return [
    heading("Schedules", all, el("span.grow", {}), add),
    whenLoaded(use("/v1/schedules", { slot: `schedules ${only}` }), list),
  ];
}

/** @param {Json} schedule @param {boolean} isAdmin */
function scheduleCard(schedule, isAdmin) {
  const { id, skill, cron, every, at, tz, prompt, args, problems, last_error } = schedule;
  const [label, tone] = STATES[schedule.state] ?? [schedule.state, "faint"];
  const lastRun = schedule.last_at && !last_error && use(`/v1/runs?schedule=${id}&ok=true&limit=1`).value?.runs[0];
  /** @type {string[]} */
  const warnings = lastRun ? warningsOf(lastRun) : [];
  const mark = schedule.state === "ok" && lastRun ? verdict(lastRun) : badge(t(label), tone);
  const title = el("div.row", {}, el("strong", {}, `#${id} `, skillLink(skill)), mark);
  const time = every ? t("every {0}", every) : `${cron ?? at} (${tz})`;
  const problem = (/** @type {Json} */ { code, subject, message }) =>
    el("p", {}, "⚠ ", PROBLEMS[code] ? t(PROBLEMS[code], subject) : explain({ message }).text);
  const facts = Object.entries({
    When: time,
    Next: schedule.paused ? t("paused") : when(schedule.next_at),
    "Running since": schedule.running_since && when(schedule.running_since),
    "Last run": schedule.last_at && when(schedule.last_at),
    "Failure notice": schedule.notify,
    Prompt: prompt,
    Arguments: Object.keys(args).length > 0 && data(args, `schedule ${id}`),
  });
  return el(
    "section.card.schedule",
    { key: id },
    title,
    last_error && notice("error", t("The last run failed."), " ", explain({ message: last_error }).text),
    warnings.length > 0 &&
      notice(
        "warning",
        t("The last run warned:"),
        warnings.map((text) => el("p", {}, `⚠ ${text}`)),
      ),
    problems.length > 0 && notice("warning", problems.map(problem)),
    el(
      "dl",
      {},
      facts.map(([name, value]) => value && [el("dt", {}, t(name)), el("dd", {}, value)]),
    ),
    el(
      "div.row",
      {},
      el("a.grow", { href: `#/runs?schedule=${id}` }, t("Its runs")),
      isAdmin && el("span.row", {}, actions(schedule)),
    ),
  );
}

/** @param {Json} schedule */
function actions({ id, skill, paused }) {
  const url = `/v1/schedules/${id}`;
  const run = async () => {
    const here = location.hash;
    const record = await change(`${url}/run`);
    if (location.hash === here) location.hash = `#/run/${record.id}`;
  };
  return [
    button("Run now", run),
    paused ? button("Resume", () => change(`${url}/resume`)) : button("Pause", () => change(`${url}/pause`)),
    el("a.button.small", { href: `#/schedule/${id}` }, t("Edit")),
    button("Remove", () => confirm(t("Remove schedule {0} of {1}?", id, skill)) && change(url, "DELETE")),
  ];
}
