// The fields for a skill's arguments, built from its JSON Schema, and the arguments that they hold. The form's state has
// only what the user has typed, so an argument that was not touched follows its default and keeps its exact value.

import { request } from "./data.js";
import { choiceField, field, longField, switchField, textField } from "./fields.js";
import { parse, stringify } from "./json.js";
import { el } from "./view.js";
import { button } from "./widgets.js";
import { t, term } from "./words.js";

/** @typedef {import("./data.js").Json} Json */
/** @typedef {import("./fields.js").FormState} FormState */
/**
 * @typedef {object} Parameter
 * @property {string} name The name of its field.
 * @property {string[]} path
 * @property {Json} schema
 * @property {boolean} isRequired Whether the object that it is in must have it.
 * @property {boolean} isInOptional Whether that object may be left out.
 */

/** @param {Json} schema @param {string} type */
const has = (schema, type) => [schema.type].flat().includes(type);
/** @param {Json} schema */
const isNumeric = (schema) => !has(schema, "string") && (has(schema, "integer") || has(schema, "number"));
/** @param {unknown} item */
const isPlainItem = (item) => typeof item !== "object" && /^[^\s,，、[]([^\n,，、]*[^\s,，、])?$/.test(String(item));
/** @param {unknown} value */
const asText = (value) => (typeof value === "object" ? stringify(value) : String(value));
/** @param {Json} args @param {string[]} path @returns {any} */
const valueAt = (args, path) => path.reduce((value, step) => value?.[step], args);
/** Returns the given arguments that the schema does not have. @param {Json} given @param {Json | null} schema */
const othersOf = (given, schema) => Object.entries(given).filter(([key]) => !schema?.properties?.[key]);

/** Returns the parameters, with those of a nested object in its place. @returns {Parameter[]} */
function parameters(/** @type {Json | null} */ whole, /** @type {string[]} */ above = [], isInOptional = false) {
  return Object.entries(whole?.properties ?? {}).flatMap(([key, own]) => {
    // Pydantic writes an optional value as a choice between it and null.
    const kinds = (own.anyOf ?? own.oneOf ?? []).filter((/** @type {Json} */ kind) => kind.type !== "null");
    const schema = kinds.length === 1 ? { ...kinds[0], ...own } : own;
    const path = [...above, key];
    const isRequired = [whole?.required].flat().includes(key) && schema.default === undefined;
    if (schema.properties) return parameters(schema, path, isInOptional || !isRequired);
    return [{ name: `args.${path.join(".")}`, path, schema, isRequired, isInOptional }];
  });
}

/**
 * @param {FormState} state
 * @param {Json | null} schema
 * @param {{canUpload: boolean, channels?: string[], given?: Json}} options `given` are the arguments to start from.
 */
export function argumentFields(state, schema, { canUpload, channels = [], given = {} }) {
  const known = parameters(schema);
  const one = (/** @type {Parameter} */ { name, path, schema, isRequired, isInOptional }) => {
    const key = path[path.length - 1];
    const first = valueAt(given, path) ?? schema.default ?? "";
    const isPlainList = Array.isArray(first) && !schema.enum && first.every(isPlainItem);
    const info = {
      name,
      isRequired: isRequired && !isInOptional,
      label: schema.title ?? path.map(term).join(" · "),
      help: t(schema.description ?? ""),
      initial: isPlainList ? first.join(",") : asText(first),
    };
    if (has(schema, "boolean"))
      return switchField(state, { ...info, isRequired: false, initial: info.initial === "true" });
    /** @type {string[] | undefined} */
    const listed = schema.enum?.map(asText) ?? (key === "channel" && channels.length ? channels : undefined);
    if (listed) {
      const all = new Set([
        ...(schema.default === undefined ? [""] : []),
        ...listed,
        state.values[name] ?? info.initial,
      ]);
      return choiceField(
        state,
        info,
        [...all].map((value) => [value, schema.enum ? term(value) : value]),
      );
    }
    if (canUpload && (/^(file-)?paths?$/.test(schema.format ?? "") || /(^|_)path$/.test(key))) {
      return fileField(state, info, schema.format === "file-paths");
    }
    const isJson = has(schema, "object") || has(schema.items ?? {}, "object") || (Array.isArray(first) && !isPlainList);
    const how = isJson ? "Write it as JSON." : has(schema, "array") ? "Separate the items with commas." : "";
    // An empty field means the default, except where it is an empty text.
    const placeholder = !has(schema, "string") && asText(schema.default ?? "");
    return linesField(
      state,
      { ...info, help: `${info.help} ${t(how)}`.trim() },
      { inputmode: isNumeric(schema) && "decimal", placeholder },
    );
  };
  const pair = (/** @type {[string, unknown]} */ [key, value], /** @type {number} */ at) => [
    textField(state, { name: `name.${key || at}`, label: t("Argument {0}", at + 1), initial: key }),
    linesField(state, { name: `value.${key || at}`, label: t("Value {0}", at + 1), initial: asText(value) }),
  ];
  const addOne = () => (state.values.added = (state.values.added ?? 0) + 1);
  const add = !known.length && el("div.wide", {}, button("Add an argument", addOne));
  return [known.map(one), pairsOf(state, schema, given).map(pair), add];
}

/** Returns the other arguments, then an empty pair for each that the user has added. @returns {[string, unknown][]} */
const pairsOf = (/** @type {FormState} */ state, /** @type {Json | null} */ schema, /** @type {Json} */ given) => [
  ...othersOf(given, schema),
  ...Array(state.values.added ?? 0).fill(["", ""]),
];

/** An input of one line would drop a text's line breaks. @type {typeof textField} */
const linesField = (state, info, more) =>
  String(info.initial).includes("\n") ? longField(state, info) : textField(state, info, more);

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
 * Returns the arguments with the user's changes. If one is not valid, it sets its error and returns nothing.
 * @param {FormState} state
 * @param {Json | null} schema
 * @param {Json} [given] The arguments that the fields started from.
 */
export function readArguments(state, schema, given = {}) {
  const args = structuredClone(given);
  const set = (/** @type {string[]} */ path, /** @type {unknown} */ value) =>
    (path.slice(0, -1).reduce((object, step) => (object[step] ??= {}), args)[path[path.length - 1]] = value);
  const known = parameters(schema);
  for (const { name, path, schema: own } of known.filter(({ name }) => name in state.values)) {
    const isText = !own.enum && (has(own, "string") || !own.type);
    const text = isText ? state.values[name] : String(state.values[name]).trim();
    const flaw = text && flawOf(text, own);
    if (flaw) state.errors[name] = flaw;
    else if (text || (isText && own.default)) set(path, typed(text, own));
    else delete valueAt(args, path.slice(0, -1))?.[path[path.length - 1]];
  }
  for (const { path, schema: own, isRequired, isInOptional } of known) {
    const isNeeded = isRequired && (!isInOptional || valueAt(args, path.slice(0, -1)));
    if (isNeeded && has(own, "boolean")) set(path, valueAt(args, path) ?? false);
  }
  othersOf(given, schema).forEach(([key]) => delete args[key]);
  pairsOf(state, schema, given).forEach(([key, old], at) => {
    const name = state.values[`name.${key || at}`]?.trim() ?? key;
    const text = state.values[`value.${key || at}`];
    if (name) args[name] = text === undefined ? old : typedLike(old, text);
  });
  return Object.keys(state.errors).length ? undefined : args;
}

/** The server converts any other text, such as a list or a long number. @param {string} text @param {Json} schema */
function typed(text, schema) {
  if (schema.enum) return schema.enum.find((/** @type {unknown} */ choice) => asText(choice) === text) ?? text;
  if (has(schema, "boolean")) return text === "true";
  return isNumeric(schema) && Math.abs(Number(text)) <= Number.MAX_SAFE_INTEGER ? Number(text) : text;
}

/** With no schema, an argument that was not a text stays JSON if it can. @param {unknown} old @param {string} text */
function typedLike(old, text) {
  try {
    return typeof old === "string" ? text : parse(text);
  } catch {
    return text;
  }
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
    return code === "invalid_arguments" && ["`", "."].some((end) => cause.includes(`\`${path.join(".")}${end}`));
  })?.name;
