// Agents and tokens.

import { change, discardDraft, draft, request, skillUrl, use } from "../data.js";
import { explain } from "../errors.js";
import { choiceField, form, formState, longField, suggestingField, textField } from "../fields.js";
import { el } from "../view.js";
import { button, card, heading, note, notice, skillLink, table, when, whenLoaded } from "../widgets.js";
import { t } from "../words.js";
import { skillNames } from "./runs.js";

/** @typedef {import("../data.js").Json} Json */
/** @typedef {import("./runs.js").Columns} Columns */

/** @type {Record<string, string>} */
const SCOPES = {
  read: "Read skills and chat",
  run: "Also run skills",
  publish: "Read and upload skills",
  admin: "Everything",
};
const mayHaveAgent = (/** @type {string} */ scope) => scope === "read" || scope === "run";

export function accessPage() {
  const both = (/** @type {Json} */ { agents }) => [agentsCard(agents), tokensCard(agents)];
  return [heading("Access"), whenLoaded(use("/v1/agents"), both)];
}

/** @param {Json[]} agents */
function agentsCard(agents) {
  const state = draft("agent", () => formState({ skills: [] }));
  const { values } = state;
  const url = (/** @type {string} */ name) => `/v1/agents/${encodeURIComponent(name.trim())}`;
  const edit = (/** @type {Json} */ agent) => (state.values = { ...agent, isOld: true });
  const remove = (/** @type {string} */ name) =>
    confirm(t("Delete the agent {0} and its tokens?", name)) && change(url(name), "DELETE");
  const addSkill = async () => {
    const typed = values.skill?.trim();
    const skill =
      typed && (await request(skillUrl(typed)).catch((error) => void (state.errors.skill = explain(error).text)));
    if (skill) Object.assign(values, { skills: [...new Set([...values.skills, skill.name])], skill: "" });
  };
  const keydown = (/** @type {KeyboardEvent} */ event) => {
    if (event.key !== "Enter" || event.isComposing) return undefined;
    event.preventDefault();
    return addSkill();
  };
  const submit = async () => {
    await addSkill();
    if (!values.skills.length) state.errors.skill ??= t("Add at least one skill.");
    if (state.errors.skill) return;
    if (!values.isOld && agents.some(({ name }) => name === values.name.trim().toLowerCase())) {
      state.errors.name = t("An agent has this name already.");
      return;
    }
    await change(url(values.name), "PUT", { skills: values.skills, instructions: values.instructions ?? "" });
    discardDraft("agent");
  };
  const chosen = (/** @type {string} */ name) => {
    const click = () => (values.skills = values.skills.filter((/** @type {string} */ other) => other !== name));
    return el("button.small", { type: "button", key: name, title: t("Remove"), click }, `${name} ×`);
  };
  /** @type {Columns} */
  const columns = {
    Name: (agent) => agent.name,
    Skills: (agent) => el("span.row", {}, agent.skills.map(skillLink)),
    Instructions: (agent) => el("span.faint.clamp", {}, agent.instructions),
    "": (agent) =>
      el(
        "span.row",
        {},
        button("Edit", () => edit(agent)),
        button("Delete", () => remove(agent.name)),
      ),
  };
  const also = values.isOld && button("Cancel", () => discardDraft("agent"));
  return card(
    "Agents",
    note(
      t("An agent is a set of skills with its own instructions. An application chats with it as a model of that name."),
    ),
    table(agents, columns, { key: ({ name }) => name }),
    form(
      state,
      { label: values.isOld ? "Save" : "Create the agent", submit, also },
      textField(state, { name: "name", label: t("Agent's name"), isRequired: true }, { readonly: values.isOld }),
      suggestingField(state, { name: "skill", label: t("Skill") }, skillNames(values.skill ?? ""), { keydown }),
      el("div.row.wide", {}, button("Add the skill", addSkill), values.skills.map(chosen)),
      longField(state, { name: "instructions", label: t("Instructions") }),
    ),
  );
}

/** @param {Json[]} agents */
function tokensCard(agents) {
  const state = draft("token", () => formState({ scope: "read" }));
  /** @type {{issued?: Json}} */
  const last = draft("issued", () => ({}));
  const submit = async () => {
    const { name, scope, agent } = state.values;
    last.issued = await change("/v1/tokens", "POST", { name, scope, agent: (mayHaveAgent(scope) && agent) || null });
    discardDraft("token");
  };
  const revoke = (/** @type {string} */ name) =>
    confirm(t("Revoke the token {0}?", name)) && change(`/v1/tokens/${encodeURIComponent(name)}`, "DELETE");
  /** @type {Columns} */
  const columns = {
    Name: (token) => token.name,
    "May do": (token) => t(SCOPES[token.scope] ?? token.scope),
    Agent: (token) => token.agent ?? t("All skills"),
    Issued: (token) => when(token.created_at),
    "": (token) => button("Revoke", () => revoke(token.name)),
  };
  const secret = (/** @type {Json} */ { name, token }) => {
    const hide = button("Close", () => (last.issued = undefined));
    return notice(
      "good",
      el("p", {}, t("Copy the token {0} now. It is never shown again.", name)),
      el("pre", { id: "secret" }, token),
      hide,
    );
  };
  const tokens = use("/v1/tokens");
  const limits = ["", ...agents.map(({ name }) => name)];
  return card(
    "Tokens",
    whenLoaded(tokens, ({ tokens }) => table(tokens, columns, { key: ({ name }) => name })),
    last.issued &&
      tokens.value?.tokens.some((/** @type {Json} */ { name }) => name === last.issued?.name) &&
      secret(last.issued),
    form(
      state,
      { label: "Issue a token", submit, blame: () => "name" },
      textField(state, { name: "name", label: t("Token's name"), isRequired: true }),
      choiceField(
        state,
        { name: "scope", label: t("May do") },
        Object.entries(SCOPES).map(([scope, label]) => [scope, t(label)]),
      ),
      mayHaveAgent(state.values.scope) &&
        choiceField(
          state,
          { name: "agent", label: t("Agent") },
          limits.map((name) => [name, name || t("All skills")]),
        ),
    ),
  );
}
