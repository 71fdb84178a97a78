// The page of one skill: its instructions, files, token costs, permissions, packages and revisions, a shell, and a form to run it.

import { outcome } from "./activity.js";
import { badges } from "./library.js";
import { api, attempt, badge, block, button, card, diagnostics, el, field, fill, form, table, when } from "./ui.js";
import { t } from "./words.js";

/** @typedef {import("./ui.js").Json} Json */

/** @param {string} scope @param {string} name @returns {Promise<import("./ui.js").Page>} */
export async function skillPage(scope, name) {
  const path = `skills/${encodeURIComponent(name)}`;
  const [title, prose, side, viewer] = [el("div", {}), el("article.card.prose", {}), el("div.stack", {}), el("div", {})];
  const change = (/** @type {string} */ verb, /** @type {object} */ body) => api(`${path}/${verb}`, "POST", body).then(load);
  const open = async (/** @type {string} */ file) => {
    const [read] = (await api(`${path}/batch-get`, "POST", { paths: [file] })).files;
    const download = el("a", { href: `/v1/${path}/files/${file.split("/").map(encodeURIComponent).join("/")}`, download: "" }, file);
    fill(viewer, card("File", download, read.encoding === "utf-8" && block(read.content.slice(0, 200000)))).scrollIntoView({ block: "nearest" });
  };
  const remove = () => confirm(`${t("Delete with all revisions")}: ${name}?`) && api(path, "DELETE").then(() => (location.hash = "#/"));

  /** @returns {Promise<Json>} */
  async function load() {
    const skill = await api(path);
    const problems = diagnostics(skill.diagnostics);
    fill(title, el("div.row", {}, el("h1", {}, skill.name), skill.display_name, badges(skill)), el("p.faint", {}, skill.description), el("p.warning", {}, skill.unavailable), problems);
    // The server has escaped any HTML in the skill, and the Content Security Policy would also stop it from running.
    prose.innerHTML = skill.html;
    const file = (/** @type {Json} */ { path, size }) => [el("a", { href: location.hash, click: () => open(path) }, path), el("span.faint", {}, `${size.toLocaleString()} B`)];
    const use = (/** @type {Json} */ { current, revision }) => (current ? badge(t("in use"), "good") : scope === "admin" && button("Use", () => change("rollback", { revision })));
    const revisions = skill.revisions.map((/** @type {Json} */ kept) => [kept.revision, kept.version, when(kept.uploaded_at), use(kept)]);
    fill(
      side,
      card("Token cost", table(["Catalog", "Instructions", "Files"], [[skill.tokens.catalog, skill.tokens.instructions, skill.tokens.files]], "")),
      permissions(skill.permissions, scope === "admin" ? change : undefined),
      scope === "admin" && packages(path),
      card("Files", table(["Path", "Size"], skill.files.slice(0, 500).map(file), "")),
      skill.uploaded && card("Revisions", table(["#", "Version", "Uploaded", ""], revisions, ""), scope === "admin" && button("Delete with all revisions", remove)),
    );
    return skill;
  }

  const skill = await load();
  const canRun = scope !== "read" && skill.files.some((/** @type {Json} */ file) => file.path.toLowerCase() === "skill.rhai");
  return { nodes: [title, el("div.split", {}, el("div.stack", {}, viewer, prose, canRun && runner(path, skill.parameters), shell(path)), side)], onReload: load };
}

/** @param {Json} standing @param {(verb: string, body: object) => Promise<unknown>} [change] Passed only if the user is an admin. */
function permissions(standing, change) {
  const line = (/** @type {string} */ permission, /** @type {boolean} */ isHeld) => {
    const state = standing.ineffective.includes(permission) ? badge(t("no effect, because the skill does not declare it"), "warning") : badge(t(isHeld ? "granted" : "not granted"), isHeld ? "good" : "faint");
    const act = change && button(isHeld ? "Revoke" : "Grant", () => change(isHeld ? "revoke" : "grant", { permissions: [permission] }));
    return el("div.row", {}, el("code.grow", {}, permission), state, act);
  };
  const about = (/** @type {string} */ label, /** @type {string[] | null} */ items) => !!items?.length && el("p.faint", {}, `${t(label)}: ${items.join(", ")}`);
  return card(
    "Permissions",
    standing.declares ? about("Declares", standing.declares) : el("p.faint", {}, t("This skill declares no permissions, so only its grants limit it.")),
    about("Tools", [...new Set([...(standing.tools ?? []), ...standing.script_tools])]),
    standing.granted.map((/** @type {string} */ held) => line(held, true)),
    standing.missing.map((/** @type {string} */ wanted) => line(wanted, false)),
    change && form("Grant", ({ permission }) => change("grant", { permissions: [permission] }), field("permission", "Another permission", { required: "" })),
  );
}

/** Returns an element that shows the packages of the skill's scripts once they are known. @param {string} path */
function packages(path) {
  const holder = el("div", {});
  const show = (/** @type {Json} */ setup) => {
    if (!setup.packages.length) return;
    const row = (/** @type {Json} */ found) => [[el("code", {}, found.spec), " ", found.guessed && badge(t("a guess"), "warning")], el("span.faint", {}, found.source)];
    const install = () => api(`${path}/setup`, "POST", { packages: setup.packages.map((/** @type {Json} */ found) => found.spec) }).then(show);
    const notes = setup.notes.map((/** @type {string} */ note) => el("p.faint", {}, note));
    const action = setup.state === "ready" ? badge(t("installed"), "good") : form("Install these packages", install);
    fill(holder, card("Packages", table(["Package", "Found in"], setup.packages.map(row), ""), notes, action));
  };
  attempt(() => api(`${path}/setup`).then(show));
  return holder;
}

/** @param {string} path @param {Json | null} schema */
function runner(path, schema) {
  const [result, known] = [el("div", {}), Object.entries(schema?.properties ?? {})];
  const fields = known.map(([name, about]) => field(name, name, { title: about.description, required: !!schema?.required?.includes(name) && "" }));
  const run = async (/** @type {Record<string, string>} */ values) => {
    const args = known.length ? Object.fromEntries(Object.entries(values).filter(([, value]) => value)) : JSON.parse(values.json || "{}");
    fill(result, outcome(await api(`${path}/run`, "POST", { args })), el("a", { href: "#/runs" }, t("Runs")));
  };
  return card("Run", form("Run", run, ...(known.length ? fields : [field("json", "Arguments as JSON")])), result);
}

/** @param {string} path */
function shell(path) {
  const screen = el("pre", { id: "screen" });
  const run = async (/** @type {Record<string, string>} */ { command }) => {
    const answer = await api(`${path}/shell`, "POST", { command });
    screen.append(el("strong", {}, `$ ${command}\n`), answer.stdout, el("span.error", {}, answer.stderr), "\n");
    screen.scrollTop = screen.scrollHeight;
  };
  return card("Read-only shell", screen, form("Enter", run, field("command", "tree, grep, search, section, sql…", { required: "" })));
}
