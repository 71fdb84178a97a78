// Inputs with a label that stays, and with their error beside them. Each reads and writes one value of a form's state.

import { Problem } from "./data.js";
import { explain } from "./errors.js";
import { el } from "./view.js";
import { failure } from "./widgets.js";
import { t } from "./words.js";

/** @typedef {import("./view.js").Child} Child */
/** @typedef {{values: Record<string, any>, errors: Record<string, string>, problem?: Problem, isSending?: boolean}} FormState */
/**
 * @typedef {object} FieldInfo
 * @property {string} name The key of its value in the form's state.
 * @property {string} label
 * @property {string} [help]
 * @property {string | boolean} [initial] What it shows until the user changes it.
 * @property {boolean} [isRequired]
 * @property {boolean} [isWide]
 * @property {() => void} [changed] It is called after each change of the value.
 */

/** @param {Record<string, any>} [values] @returns {FormState} */
export const formState = (values = {}) => ({ values, errors: {} });

/**
 * @param {FormState} state
 * @param {FieldInfo} info
 * @param {(attributes: Record<string, unknown>) => Child} control
 */
export function field(state, { name, label, help, initial = "", isRequired, isWide, changed }, control) {
  const error = state.errors[name];
  const input = (/** @type {{target: HTMLInputElement}} */ { target }) => {
    state.values[name] = target.type === "checkbox" ? target.checked : target.value;
    delete state.errors[name];
    changed?.();
  };
  const attributes = { name, input, "aria-label": label, "aria-invalid": !!error && "true", required: isRequired };
  return el(
    isWide ? "label.field.wide" : "label.field",
    { key: name },
    el("span", {}, label, isRequired && el("span.error", { "aria-hidden": "true" }, " *")),
    control({ ...attributes, value: state.values[name] ?? initial, autocomplete: "off" }),
    error ? el("small.error", { role: "alert" }, error) : help && el("small.faint", {}, help),
  );
}

/** @param {FormState} state @param {FieldInfo} info @param {Record<string, unknown>} [more] */
export const textField = (state, info, more = {}) => field(state, info, (own) => el("input", { ...own, ...more }));

/** @param {FormState} state @param {FieldInfo} info */
export const longField = (state, info) =>
  field(state, { ...info, isWide: true }, (own) => el("textarea", { ...own, rows: 3 }));

/** @param {FormState} state @param {FieldInfo} info */
export const switchField = (state, info) =>
  field(state, info, ({ value, ...own }) =>
    el("input", { ...own, type: "checkbox", role: "switch", checked: !!value }),
  );

/** @param {FormState} state @param {FieldInfo} info @param {[string, string][]} choices Each value, with its label. */
export function choiceField(state, info, choices) {
  const options = choices.map(([value, label]) => el("option", { key: value, value }, label));
  return field(state, info, (own) => el("select", own, options));
}

/** A text field that suggests values. @param {FormState} state @param {FieldInfo} info @param {string[]} values */
export function suggestingField(state, info, values, more = {}) {
  const list = `suggestions-${info.name}`;
  const options = values.map((value) => el("option", { key: value, value }));
  return field(state, info, (own) => [el("input", { ...own, ...more, list }), el("datalist", { id: list }, options)]);
}

/**
 * A form that is sent once at a time. A refusal is shown beside the field that `blame` names, or else below the fields.
 * @param {FormState} state
 * @param {{label: string, submit: () => unknown, blame?: (problem: Problem) => string | undefined, also?: Child}} action
 * @param {Child[]} fields
 */
export function form(state, { label, submit, blame, also }, ...fields) {
  const send = async (/** @type {{target: HTMLFormElement}} */ { target }) => {
    state.problem = undefined;
    state.errors = {};
    for (const input of /** @type {NodeListOf<HTMLInputElement>} */ (target.querySelectorAll("[required]"))) {
      if (!input.value.trim()) state.errors[input.name] = t("This is required.");
    }
    try {
      state.isSending = true;
      if (!Object.keys(state.errors).length) await submit();
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      const name = blame?.(error);
      const { text, hint } = explain(error);
      // The hint for wrong arguments is their whole schema, which the form shows better.
      const advice = error.hint.includes('"properties"') ? "" : hint;
      if (name) state.errors[name] = [text, advice].filter(Boolean).join(" ");
      else state.problem = error;
    } finally {
      state.isSending = false;
    }
  };
  const actions = el("div.row", {}, el("button.primary", {}, t(label)), also);
  const all = el("div.fields", {}, fields);
  return el(
    "form",
    { submit: send, novalidate: true, "aria-busy": state.isSending && "true" },
    all,
    failure(state.problem),
    actions,
  );
}
