// How often each skill is used, and the requests for which none was found.

import { draft, use } from "../data.js";
import { choiceField, formState } from "../fields.js";
import { el } from "../view.js";
import { card, heading, number, paged, skillLink, table, when, whenLoaded } from "../widgets.js";
import { t } from "../words.js";

/** @typedef {import("../data.js").Json} Json */

export function usagePage() {
  const state = draft("usage", () => formState({ since: "30d" }));
  const periods = [1, 7, 30, 365].map(
    (days) => /** @type {[string, string]} */ ([`${days}d`, t("The last {0} days", days)]),
  );
  periods[0][1] = t("The last 24 hours");
  const report = (/** @type {Json} */ { skills, unmatched }) => {
    /** @type {import("./runs.js").Columns} */
    const ofSkills = {
      Skill: (skill) => skillLink(skill.name),
      Loads: (skill) =>
        el("span.row", {}, el("meter", { value: skill.uses / (skills[0].uses || 1) }), number(skill.uses)),
      "Last used": (skill) => when(skill.last_used),
    };
    /** @type {import("./runs.js").Columns} */
    const ofRequests = { Request: (asked) => asked.query, Asked: (asked) => when(asked.asked_at) };
    const list = (/** @type {Json[]} */ items, /** @type {typeof ofSkills} */ columns, /** @type {string} */ key) =>
      paged(
        items,
        draft(`usage ${key}`, () => ({ shown: 50 })),
        (some) => table(some, columns, { key: (item) => item[key], ifEmpty: "There are none." }),
      );
    return el(
      "div.split",
      {},
      card("Skills", list(skills, ofSkills, "name")),
      card("Your requests that found no skill", list(unmatched, ofRequests, "query")),
    );
  };
  return [
    heading("Usage", el("span.grow", {}), choiceField(state, { name: "since", label: t("Period") }, periods)),
    whenLoaded(use(`/v1/usage?since=${state.values.since}`, { slot: "usage" }), report),
  ];
}
