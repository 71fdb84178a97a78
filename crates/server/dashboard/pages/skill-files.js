// A skill's files, and the one that is open.

import { draft, skillUrl, use } from "../data.js";
import { drawNow, el } from "../view.js";
import { button, card, note, notice, number, paged, whenLoaded } from "../widgets.js";
import { t } from "../words.js";

/** @typedef {import("../data.js").Json} Json */

/** The most characters of a file that are shown. */
const MAX_SHOWN = 200_000;

/** @param {string} name @returns {{open?: string, shown: number}} */
const stateOf = (name) => draft(`files ${name}`, () => ({ shown: 30 }));

/** @param {Json} skill */
export function fileList({ name, files }) {
  const state = stateOf(name);
  const open = (/** @type {string} */ path) => {
    state.open = path;
    drawNow();
    document.getElementById("file")?.scrollIntoView({ block: "center" });
  };
  const line = (/** @type {Json} */ { path, size }) => {
    const link = el("button.link.grow", { type: "button", click: () => open(path) }, path);
    return el("div.row", { key: path }, link, el("span.faint", {}, `${number(size)} B`));
  };
  return (
    files.length > 0 &&
    card(
      "Files",
      paged(files, state, (some) => some.map(line)),
    )
  );
}

/** @param {Json} skill */
export function fileViewer({ name }) {
  const state = stateOf(name);
  if (!state.open) return undefined;
  const url = `${skillUrl(name)}/files/${state.open.split("/").map(encodeURIComponent).join("/")}`;
  const download = el("a.grow", { href: url, download: "" }, state.open);
  const content = (/** @type {Json} */ { text, isCut }) => [
    isCut &&
      notice(
        "warning",
        t("Only the first {0} characters are shown. Download the file for the rest.", number(MAX_SHOWN)),
      ),
    text
      ? el("pre", {}, text)
      : note(t(text === "" ? "The file is empty." : "This is not UTF-8 text. Download it to open it.")),
  ];
  const title = el(
    "div.row",
    { id: "file" },
    download,
    button("Close", () => (state.open = undefined)),
  );
  return card("File", title, whenLoaded(use(url, { read: readStart }), content));
}

/** Reads the start of a text, and none of any other file. @param {Response} response */
async function readStart({ body, headers }) {
  const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
  const isText = headers.get("content-type")?.startsWith("text/");
  let text = "";
  // A character takes at most two units of a string.
  while (reader && isText && text.length <= 2 * MAX_SHOWN) {
    const { value } = await reader.read();
    if (value === undefined) break;
    text += value;
  }
  await reader?.cancel();
  const characters = [...text];
  return isText && !text.includes("\0")
    ? { text: characters.slice(0, MAX_SHOWN).join(""), isCut: characters.length > MAX_SHOWN }
    : {};
}
