// The page of one skill: a form to run it, its instructions, files, costs, permissions, packages and revisions, and a shell.

import { argumentFields, blamedArgument, readArguments } from "../arguments.js";
import { Problem, change, draft, request, skillUrl, use } from "../data.js";
import { form, formState } from "../fields.js";
import { result } from "../result.js";
import { el } from "../view.js";
import { badge, button, card, diagnostics, failure, note, notice, number, table, when } from "../widgets.js";
import { t } from "../words.js";
import { badges } from "./library.js";
import { fileList, fileViewer } from "./skill-files.js";
import { permissions } from "./skill-permissions.js";
import { shell } from "./skill-shell.js";

/** @typedef {import("../data.js").Json} Json */

/** @param {import("../main.js").Visit} visit */
export function skillPage({ name, isAdmin }) {
  const url = skillUrl(name);
  const { value: skill, error } = use(url);
  if (!skill) {
    const enable = isAdmin && error?.code === "skill_disabled" && button("Enable", () => change(`${url}/enable`));
    return [el("h1", {}, name), failure(error, enable) ?? note(t("Loading…"))];
  }
  const disable = isAdmin && button("Disable", () => change(`${url}/disable`));
  const title = el(
    "div.row",
    {},
    el("h1", {}, skill.name),
    skill.display_name,
    badges(skill),
    el("span.grow", {}),
    disable,
  );
  const problems = diagnostics(
    skill.diagnostics,
    draft(`diagnostics ${name}`, () => ({ shown: 20 })),
  );
  // The server has escaped any HTML in the skill, and the Content Security Policy would also stop it from running.
  const instructions = el("article.card.prose", { html: skill.html });
  return [
    el("div", {}, title, note(skill.description), skill.unavailable && notice("warning", skill.unavailable), problems),
    el(
      "div.split",
      {},
      el("div.stack", {}, fileViewer(skill), runner(skill, isAdmin), skill.html && instructions, shell(name)),
      el(
        "div.stack",
        {},
        permissions(skill, isAdmin),
        cost(skill),
        isAdmin && packages(url),
        fileList(skill),
        skill.uploaded && revisions(skill, isAdmin),
      ),
    ),
  ];
}

/** @param {Json} skill @param {boolean} isAdmin */
function runner({ name, parameters, cannot_run }, isAdmin) {
  if (cannot_run) return cannot_run.code !== "no_script" && card("Run", failure(cannot_run));
  const state = draft(`arguments ${name}`, formState);
  /** @type {{run?: Json}} */
  const last = draft(`result ${name}`, () => ({}));
  const blame = (/** @type {Json} */ problem) => blamedArgument(parameters, problem);
  const submit = async () => {
    const args = readArguments(state, parameters);
    last.run = undefined;
    const run = args && (await request(`${skillUrl(name)}/run`, "POST", { args }));
    if (run?.error && !run.calls.length && blame(run.error)) throw new Problem(run.error);
    last.run = run;
  };
  const channels = isAdmin ? use("/dashboard/api/setup").value?.channels : [];
  const key = encodeURIComponent(name);
  const also = [
    isAdmin && el("a", { href: `#/schedule/new?skill=${key}` }, t("Schedule it")),
    el("a", { href: `#/runs?skill=${key}` }, t("Earlier runs")),
  ];
  const fields = argumentFields(state, parameters, { canUpload: isAdmin, channels });
  return card("Run", form(state, { label: "Run", submit, blame, also }, fields), last.run && result(last.run, name));
}

/** @param {Json} skill */
function cost({ name, tokens }) {
  const load = use(`/dashboard/api/cost/${encodeURIComponent(name)}`).value?.load;
  const line = (/** @type {string} */ label, /** @type {number | undefined} */ count) => [
    el("dt", {}, t(label)),
    el("dd", { "data-cost": label }, count === undefined ? "…" : number(count)),
  ];
  const lines = [
    line("In the catalog", tokens.catalog),
    line("When it is loaded", load),
    line("All its files", tokens.files),
  ];
  return card("Token cost", el("dl", {}, lines));
}

/** @param {string} url */
function packages(url) {
  const setup = use(`${url}/setup`).value;
  if (!setup?.packages.length) return undefined;
  /** @type {Json[]} */
  const found = setup.packages;
  const install = () => change(`${url}/setup`, "POST", { packages: found.map(({ spec }) => spec) });
  const columns = {
    Package: (/** @type {Json} */ one) => [
      el("code", {}, one.spec),
      " ",
      one.guessed && badge(t("a guess"), "warning"),
    ],
    "Found in": (/** @type {Json} */ one) => el("span.faint", {}, one.source),
  };
  return card(
    "Packages",
    table(found, columns, { key: ({ spec }) => spec }),
    setup.notes.map((/** @type {string} */ text) => note(text)),
    setup.state === "ready" ? badge(t("installed"), "good") : button("Install these packages", install, "primary"),
  );
}

/** @param {Json} skill @param {boolean} isAdmin */
function revisions({ name, revisions }, isAdmin) {
  const url = skillUrl(name);
  const remove = () =>
    confirm(t("Delete {0} with its revisions, grants and schedules?", name)) &&
    change(url, "DELETE").then(() => (location.hash = "#/"));
  /** @type {Record<string, (kept: Json) => import("../view.js").Child>} */
  const columns = {
    "#": (kept) => kept.revision,
    Version: (kept) => kept.version,
    Uploaded: (kept) => when(kept.uploaded_at),
    "": ({ current, revision }) =>
      current
        ? badge(t("in use"), "good")
        : isAdmin && button("Use", () => change(`${url}/rollback`, "POST", { revision })),
  };
  return card(
    "Revisions",
    table(revisions, columns, { key: (kept) => kept.revision }),
    isAdmin && button("Delete with all revisions", remove),
  );
}
