// The fields for a skill's arguments, built from its JSON Schema, and the arguments that they hold.

import { request } from "./data.js";
import { choiceField, field, switchField, textField } from "./fields.js";
import { el } from "./view.js";
import { button } from "./widgets.js";
import { t, term } from "./words.js";

/** @typedef {import("./data.js").Json} Json */
/** @typedef {import("./fields.js").FormState} FormState */
/** @typedef {{name: string, path: string[], schema: Json, isRequired: boolean}} Parameter `name` is its field's. */

/** @param {Json} schema @param {string} type */
const has = (schema, type) => [schema.type].flat().includes(type);
/** @param {Json} schema */
const isNumeric = (schema) => !has(schema, "string") && (has(schema, "integer") || has(schema, "number"));
/** @param {unknown} value */
const asText = (value) => (typeof value === "object" && !Array.isArray(value) ? JSON.stringify(value) : String(value));

/** Returns the parameters, with those of a nested object in its place. @returns {Parameter[]} */
function parameters(/** @type {Json | null} */ schema, /** @type {string[]} */ above = []) {
  return Object.entries(schema?.properties ?? {}).flatMap(([key, own]) => {
    const path = [...above, key];
    const isRequired = !above.length && !!schema?.required?.includes(key) && own.default === undefined;
    return own.properties ? parameters(own, path) : [{ name: `args.${path.join(".")}`, path, schema: own, isRequired }];
  });
}

/**
 * @param {FormState} state
 * @param {Json | null} schema
 * @param {{canUpload: boolean, channels?: string[], given?: Json}} options `given` are the arguments to start from.
 */
export function argumentFields(state, schema, { canUpload, channels = [], given = {} }) {
  const known = parameters(schema);
  const others = Object.entries(given).filter(([key]) => !schema?.properties?.[key]);
  state.values.others ??= others.length;
  others.forEach(([key, value], at) => {
    state.values[`name.${at}`] ??= key;
    state.values[`value.${at}`] ??= asText(value);
  });
  const one = (/** @type {Parameter} */ { name, path, schema, isRequired }) => {
    const key = path[path.length - 1];
    const first = path.reduce((value, step) => value?.[step], given) ?? schema.default ?? "";
    const info = {
      name,
      isRequired,
      label: schema.title ?? path.map(term).join(" · "),
      help: t(schema.description ?? ""),
    };
    state.values[name] ??= has(schema, "boolean") ? String(first) === "true" : asText(first);
    if (has(schema, "boolean")) return switchField(state, { ...info, isRequired: false });
    /** @type {string[] | undefined} */
    const listed = schema.enum?.map(asText) ?? (key === "channel" && channels.length ? channels : undefined);
    if (listed) {
      const all = new Set([...(schema.default === undefined ? [""] : []), ...listed, state.values[name]]);
      return choiceField(
        state,
        info,
        [...all].map((value) => [value, schema.enum ? term(value) : value]),
      );
    }
    if (canUpload && (/^(file-)?paths?$/.test(schema.format ?? "") || /(^|_)path$/.test(key))) {
      return fileField(state, info, schema.format === "file-paths");
    }
    const help = has(schema, "array") ? `${info.help} ${t("Separate the items with commas.")}` : info.help;
    return textField(state, { ...info, help }, { inputmode: isNumeric(schema) && "decimal" });
  };
  const pair = (/** @type {unknown} */ _, /** @type {number} */ at) => [
    textField(state, { name: `name.${at}`, label: t("Argument {0}", at + 1) }),
    textField(state, { name: `value.${at}`, label: t("Value {0}", at + 1) }),
  ];
  const add =
    !known.length &&
    el(
      "div.wide",
      {},
      button("Add an argument", () => state.values.others++),
    );
  return [known.map(one), Array.from({ length: state.values.others }, pair), add];
}

/** @param {FormState} state @param {import("./fields.js").FieldInfo} info @param {boolean} multiple */
function fileField(state, info, multiple) {
  const upload = async (/** @type {{target: HTMLInputElement}} */ { target }) => {
    const send = (/** @type {File} */ file) =>
      request(`/dashboard/api/files/${encodeURIComponent(file.name)}`, "POST", file);
    const saved = await Promise.all([...(target.files ?? [])].map(send)).finally(() => (target.value = ""));
    state.values[info.name] = saved.map(({ path }) => path).join(",");
    delete state.errors[info.name];
  };
  const chooser = el("input", { type: "file", multiple, hidden: true, change: upload });
  const choose = el(
    "button",
    { type: "button", click: () => chooser.node?.dispatchEvent(new MouseEvent("click")) },
    t("Choose a file"),
  );
  const help = `${info.help} ${t("Choose a file to save it in the server's workspace, or type a path there.")}`;
  return field(state, { ...info, help, isWide: true }, (own) =>
    el("span.row", {}, el("input.grow", own), choose, chooser),
  );
}

/**
 * Returns the arguments that differ from their defaults. If one is not valid, it sets its error and returns nothing.
 * @param {FormState} state
 * @param {Json | null} schema
 * @param {Json} [given] The arguments that the fields started from. One that was not touched keeps its exact value.
 */
export function readArguments(state, schema, given = {}) {
  /** @type {Json} */
  const args = {};
  for (const { name, path, schema: own, isRequired } of parameters(schema)) {
    const text = String(state.values[name] ?? "").trim();
    const old = path.reduce((value, step) => value?.[step], given);
    const isUntouched = old !== undefined && asText(old) === text;
    const isDefault = text === asText(own.default ?? (has(own, "boolean") && !isRequired ? false : ""));
    if (!isUntouched && (!text || isDefault)) continue;
    const flaw = !isUntouched && flawOf(text, own);
    if (flaw) state.errors[name] = flaw;
    const holder = path.slice(0, -1).reduce((object, step) => (object[step] ??= {}), args);
    holder[path[path.length - 1]] = isUntouched ? old : typed(text, own);
  }
  for (let at = 0; at < state.values.others; at++) {
    const key = state.values[`name.${at}`]?.trim();
    const text = state.values[`value.${at}`] ?? "";
    if (key) args[key] = key in given && asText(given[key]) === text ? given[key] : text;
  }
  return Object.keys(state.errors).length ? undefined : args;
}

/** The server converts any other text, such as a list. @param {string} text @param {Json} schema */
function typed(text, schema) {
  if (schema.enum) return schema.enum.find((/** @type {unknown} */ choice) => asText(choice) === text) ?? text;
  if (has(schema, "boolean")) return text === "true";
  return isNumeric(schema) ? Number(text) : text;
}

/** @param {string} text @param {Json} schema */
function flawOf(text, schema) {
  const value = Number(text);
  if (!isNumeric(schema)) return undefined;
  if (!Number.isFinite(value)) return t("Enter a number.");
  if (!has(schema, "number") && !Number.isInteger(value)) return t("Enter a whole number.");
  if (value < schema.minimum) return t("The least is {0}.", schema.minimum);
  if (value > schema.maximum) return t("The most is {0}.", schema.maximum);
  return value <= schema.exclusiveMinimum && t("It must be more than {0}.", schema.exclusiveMinimum);
}

/** Returns the name of the field that a refusal of the arguments is about. @param {Json | null} schema */
export const blamedArgument = (schema, /** @type {Json} */ { code, message }) =>
  parameters(schema).find(({ path }) => {
    const cause = message.slice(message.indexOf(": "));
    return code === "invalid_arguments" && (cause.includes(`\`${path.join(".")}\``) || cause.includes(`"${path}" is`));
  })?.name;
