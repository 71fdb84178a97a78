// The knowledge shell of a skill. It remembers its folder, but no variables.

import { draft, request, skillUrl } from "../data.js";
import { form, formState, textField } from "../fields.js";
import { drawNow, el } from "../view.js";
import { card } from "../widgets.js";
import { t } from "../words.js";

/** @typedef {import("../data.js").Json} Json */

/** @param {string} name */
export function shell(name) {
  const state = draft(`command ${name}`, formState);
  /** @type {Json[]} */
  const answers = draft(`shell ${name}`, () => []);
  const folder = answers.at(-1)?.folder;
  const submit = async () => {
    const { command } = state.values;
    answers.push({ command, ...(await request(`${skillUrl(name)}/shell`, "POST", { command, folder })) });
    if (state.values.command === command) state.values.command = "";
    drawNow();
    document.getElementById("screen")?.scrollTo({ top: Number.MAX_SAFE_INTEGER });
  };
  const line = (/** @type {Json} */ { command, stdout, stderr }) =>
    el("div", {}, el("strong", {}, `$ ${command}\n`), stdout, el("span.error", {}, stderr));
  const info = { name: "command", label: t("Command"), help: folder, isRequired: true, isWide: true };
  const command = textField(state, info, { placeholder: "tree, grep, search, section, sql…" });
  return card(
    "Read-only shell",
    el("pre", { id: "screen" }, answers.map(line)),
    form(state, { label: "Enter", submit }, command),
  );
}
