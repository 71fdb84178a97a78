// JSON in which a large integer, such as an id or an amount in wei, keeps its digits. It is held as a BigInt.

/** @param {string} text @returns {any} */
export const parse = (text) =>
  JSON.parse(text, (_, value, /** @type {{source?: string}} */ { source = "" } = {}) =>
    /^-?\d+$/.test(source) && !Number.isSafeInteger(value) ? BigInt(source) : value,
  );

/** @param {unknown} whole @param {number} [indent] */
export const stringify = (whole, indent) =>
  JSON.stringify(whole, (_, value) => (typeof value === "bigint" ? Object(JSON).rawJSON(value) : value), indent);
