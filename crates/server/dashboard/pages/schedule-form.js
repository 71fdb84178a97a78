// The form that adds or edits a schedule.

import { argumentFields, blamedArgument, readArguments } from "../arguments.js";
import { change, discardDraft, draft, skillUrl, use } from "../data.js";
import { choiceField, form, formState, longField, suggestingField, switchField, textField } from "../fields.js";
import { stringify } from "../json.js";
import { el } from "../view.js";
import { heading, note, whenLoaded } from "../widgets.js";
import { t } from "../words.js";
import { skillNames } from "./runs.js";

/** @typedef {import("../data.js").Json} Json */

/** Each way to say when: its label, and the label, the input type and an example of its field. */
const KINDS = /** @type {Record<string, [string, string, string, string]>} */ ({
  every: ["At an interval", "Interval", "text", "Such as 30s, 10m, 2h or 1d."],
  daily: ["Every day", "Time of day", "time", ""],
  weekdays: ["Monday to Friday", "Time of day", "time", ""],
  at: ["Once", "Date and time", "datetime-local", ""],
  cron: ["By a cron expression", "Cron expression", "text", "Minute, hour, day, month and weekday, as in 0 8 * * 1."],
});
const ZONES = ["UTC", ...Intl.supportedValuesOf("timeZone")];

/** @param {import("../main.js").Visit} visit */
export function schedulePage({ name, query, isAdmin }) {
  if (!isAdmin) return note(t("Only an admin can add or edit a schedule."));
  if (name === "new") return [heading("Add a schedule"), scheduleForm({ skill: query.get("skill") ?? "", args: {} })];
  const edit = (/** @type {Json} */ { schedules }) => {
    const old = schedules.find((/** @type {Json} */ { id }) => String(id) === name);
    return old ? scheduleForm(old) : note(t("That schedule has been removed."));
  };
  return [heading("Edit a schedule"), whenLoaded(use("/v1/schedules", { slot: `schedules ${name}` }), edit)];
}

/** Returns the values with which the form starts. @param {Json} plan */
function valuesOf({ skill, cron, every, at, tz, prompt, notify }) {
  const [, minute, hour, days] = /^(\d+) (\d+) \* \* (\*|1-5)$/.exec(cron ?? "") ?? [];
  const clock = days && `${hour.padStart(2, "0")}:${minute.padStart(2, "0")}`;
  const kind = clock ? (days === "*" ? "daily" : "weekdays") : cron ? "cron" : at ? "at" : "every";
  const zone = tz ?? Intl.DateTimeFormat().resolvedOptions().timeZone;
  return { skill, kind, every, cron, at, daily: clock, weekdays: clock, tz: zone, prompt, byModel: !!prompt, notify };
}

/** Returns the fields of a plan that say when. @param {Json} values */
function timesOf(values) {
  const { kind, tz } = values;
  if (kind === "every") return { every: values.every.trim() };
  if (kind === "at" || kind === "cron") return { [kind]: values[kind].trim(), tz };
  const [hour, minute] = values[kind].split(":").map(Number);
  return { cron: `${minute} ${hour} * * ${kind === "daily" ? "*" : "1-5"}`, tz };
}

/** @param {Json} old The schedule to edit, or what is known of a new one. */
function scheduleForm(old) {
  const place = `schedule form ${old.id ?? old.skill}`;
  const state = draft(place, formState);
  // The state's own values are what the user has typed. The others follow the schedule, which may change meanwhile.
  const values = Object.setPrototypeOf(state.values, valuesOf(old));
  const isEdited = (/** @type {string[]} */ ...names) => names.some((name) => Object.hasOwn(values, name));
  const names = old.id ? [] : skillNames(values.skill);
  const isKnown = old.id || names.some((name) => name.toLowerCase() === values.skill.trim().toLowerCase());
  const loaded = isKnown ? use(skillUrl(values.skill.trim())).value : undefined;
  // Another skill's parameters may have the same names, and other meanings.
  if (loaded && loaded.name !== values.lastLoaded?.name) {
    Object.keys(values).forEach((key) => /^(args|name|value)\.|^added$/.test(key) && delete values[key]);
  }
  if (loaded) values.lastLoaded = loaded;
  // The fields stay as they are if the schedule's skill is disabled meanwhile.
  const skill = old.id ? values.lastLoaded : loaded;
  const schema = skill?.parameters ?? null;
  const hasNoScript = skill?.cannot_run?.code === "no_script";
  const isByModel = hasNoScript || values.byModel;
  /** @type {string[]} */
  const channels = use("/dashboard/api/setup").value?.channels ?? [];

  const submit = async () => {
    const args = isByModel ? old.args : readArguments(state, schema, old.args);
    if (!args) return;
    const prompt = isByModel ? values.prompt : "";
    if (old.id) {
      await change(`/v1/schedules/${old.id}`, "PATCH", {
        ...(isEdited("kind", "tz", values.kind) && timesOf(values)),
        ...(isEdited("byModel", "prompt") && { prompt }),
        ...(isEdited("notify") && { notify: values.notify }),
        args: differences(old.args, args),
      });
    } else {
      const plan = {
        ...timesOf(values),
        skill: values.skill,
        args,
        prompt: prompt || null,
        notify: values.notify || null,
      };
      await change("/v1/schedules", "POST", plan);
    }
    location.hash = "#/schedules";
    discardDraft(place);
  };
  const blame = (/** @type {Json} */ problem) => {
    if (/^(unknown_)?skill/.test(problem.code)) return "skill";
    if (problem.message.includes("time zone")) return "tz";
    return /is not an? (cron|interval|time)|names no time/.test(problem.message)
      ? values.kind
      : blamedArgument(schema, problem);
  };

  const [, label, type, help] = KINDS[values.kind];
  // A time with an offset, which the command line accepts, does not fit the browser's input for a local time.
  const isUnusual = values.kind === "at" && !/^(\d{4}-\d\d-\d\d[T ]\d\d:\d\d)?$/.test(old.at ?? "");
  const notices = [...new Set(["", ...channels, values.notify ?? ""])];
  const skillInfo = { name: "skill", label: t("Skill"), isRequired: true };
  const fields = [
    old.id ? textField(state, skillInfo, { readonly: true }) : suggestingField(state, skillInfo, names),
    choiceField(
      state,
      { name: "kind", label: t("When") },
      Object.entries(KINDS).map(([kind, [text]]) => [kind, t(text)]),
    ),
    textField(
      state,
      { name: values.kind, label: t(label), help: t(help), isRequired: true },
      { type: isUnusual ? "text" : type },
    ),
    values.kind !== "every" && suggestingField(state, { name: "tz", label: t("Time zone"), isRequired: true }, ZONES),
    choiceField(
      state,
      { name: "notify", label: t("Failure notice") },
      notices.map((name) => [name, name || t("the skill's own channel, if any")]),
    ),
    skill && !hasNoScript && switchField(state, { name: "byModel", label: t("Have the model carry out a prompt") }),
    isByModel
      ? longField(state, { name: "prompt", label: t("Prompt"), isRequired: true })
      : (skill || old.id) && [
          el("h2.wide", {}, t("Arguments")),
          argumentFields(state, schema, { canUpload: true, channels, given: old.args }),
        ],
  ];
  const also = el("a", { href: "#/schedules", click: () => discardDraft(place) }, t("Cancel"));
  return el("section.card", {}, form(state, { label: old.id ? "Save" : "Add", submit, blame, also }, fields));
}

/** Returns the arguments that have changed, with null for each one that is gone. */
function differences(/** @type {Json} */ before, /** @type {Json} */ after) {
  const changed = Object.keys({ ...before, ...after }).filter(
    (key) => stringify(before[key]) !== stringify(after[key]),
  );
  return Object.fromEntries(changed.map((key) => [key, after[key] ?? null]));
}
