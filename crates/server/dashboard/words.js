// The reader's language.

import { TERMS_IN_CHINESE } from "./chinese/terms.js";
import { TEXTS_IN_CHINESE } from "./chinese/texts.js";

export const isChinese = () => (localStorage.language ?? navigator.language).startsWith("zh");

/** Translates a text, and puts `values` in the places of {0} and {1}. @param {string} english @param {unknown[]} values */
export function t(english, ...values) {
  const text = isChinese() && Object.hasOwn(TEXTS_IN_CHINESE, english) ? TEXTS_IN_CHINESE[english] : english;
  return values.length ? text.replace(/\{(\d)\}/g, (_, at) => String(values[at])) : text;
}

/** Returns the label for the name of a parameter, a choice or a column. @param {string} name */
export function term(name) {
  const key = name.toLowerCase().replaceAll(" ", "_");
  return isChinese() && Object.hasOwn(TERMS_IN_CHINESE, key) ? TERMS_IN_CHINESE[key] : name.replaceAll("_", " ");
}
