// The playground, which shows how a request is routed and what a model would then see.

import { draft, request } from "../data.js";
import { form, formState, textField } from "../fields.js";
import { el } from "../view.js";
import { badge, button, card, heading, note, number, skillLink } from "../widgets.js";
import { t } from "../words.js";

/** @typedef {import("../data.js").Json} Json */

/** @type {Record<string, [string, string]>} */
const DECISIONS = {
  activate: ["The first skill fits", "good"],
  shortlist: ["One of these may fit", "warning"],
  none: ["Probably no skill fits", "faint"],
};

export function playgroundPage() {
  const asked = draft("playground", formState);
  /** @type {{query: string, found?: Json, names: string[], context?: Json}} */
  const state = draft("routing", () => ({ query: "", names: [] }));
  const preview = async (/** @type {string[]} */ names) => {
    const { query } = state;
    const context = await request("/v1/context", "POST", { query, active_skill_names: names, arguments: query });
    Object.assign(state, { context, names });
  };
  const submit = async () => {
    const found = await request("/v1/search", "POST", { query: asked.values.query, limit: 8 });
    Object.assign(state, { query: asked.values.query, found });
    await preview(found.decision === "activate" ? [found.matches[0].name] : []);
  };
  const query = textField(asked, { name: "query", label: t("A request"), isRequired: true, isWide: true });
  const { found, context, names } = state;
  const size = context && note([t("Catalog"), ...names].join(" + "), ": ", t("{0} tokens", number(context.tokens)));
  return [
    heading("Playground"),
    note(t("See which skill a request finds, why, and what a model would be shown.")),
    form(asked, { label: "Route", submit }, query),
    found &&
      context &&
      el("div.split", {}, card("What the model sees", size, el("pre", {}, context.prompt)), routing(found, preview)),
  ];
}

/** @param {Json} found @param {(names: string[]) => Promise<void>} preview */
function routing({ decision, confidence, matches }, preview) {
  const [verdict, tone] = DECISIONS[decision];
  const line = (/** @type {Json} */ { name, score, why }) => {
    const meter = el("meter", { value: score / matches[0].score });
    const load = button("Load", () => preview([name]));
    return (
      score > 0 && [
        el("div.row", {}, meter, skillLink(name), el("span.faint.grow", {}, score.toFixed(2)), load),
        note(why),
      ]
    );
  };
  return card(
    "Routing",
    el("p", {}, badge(t(verdict), tone), " ", t("confidence {0}", confidence.toFixed(2))),
    matches.map(line),
  );
}
