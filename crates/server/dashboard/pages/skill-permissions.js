// What a skill may do, and an admin's buttons to change that.

import { change, draft, skillUrl } from "../data.js";
import { form, formState, textField } from "../fields.js";
import { el } from "../view.js";
import { badge, button, card, note } from "../widgets.js";
import { t } from "../words.js";

/** @param {import("../data.js").Json} skill @param {boolean} isAdmin */
export function permissions({ name, permissions: standing }, isAdmin) {
  const state = draft(`grant ${name}`, formState);
  const send = (/** @type {string} */ verb, /** @type {string} */ permission) =>
    change(`${skillUrl(name)}/${verb}`, "POST", { permissions: [permission] });
  const line = (/** @type {string} */ permission) => {
    const isHeld = standing.granted.includes(permission);
    const status = standing.ineffective.includes(permission)
      ? badge(t("no effect, because the skill does not declare it"), "warning")
      : badge(t(isHeld ? "granted" : "not granted"), isHeld ? "good" : "faint");
    const act = isAdmin && button(isHeld ? "Revoke" : "Grant", () => send(isHeld ? "revoke" : "grant", permission));
    return el("div.row", { key: permission }, el("code.grow", {}, permission), status, act);
  };
  const about = (/** @type {string} */ label, /** @type {string[] | null} */ items) =>
    !!items?.length && note(t(label, items.join(", ")));
  const submit = () => send("grant", state.values.permission).then(() => (state.values = {}));
  const another = textField(state, {
    name: "permission",
    label: t("Another permission"),
    isRequired: true,
    isWide: true,
  });
  const isUnlimited = !standing.declares && !standing.tools;
  return card(
    "Permissions",
    isUnlimited
      ? note(t("This skill declares no permissions, so only its grants limit it."))
      : about("Declares: {0}", standing.declares),
    about("Tools: {0}", [...new Set([...(standing.tools ?? []), ...standing.script_tools])]),
    about("Because it is built in, it uses these with no grant: {0}", standing.built_in_access),
    // The rows keep their places, so that a button does not move away from under the pointer.
    [...standing.granted, ...standing.missing].sort().map(line),
    isAdmin && form(state, { label: "Add the grant", submit, blame: () => "permission" }, another),
  );
}
