// What all pages share: navigation, language, theme, and the WebSocket that keeps the page up to date.

import { runPage, runsPage, schedulesPage } from "./activity.js";
import { libraryPage, playgroundPage } from "./library.js";
import { skillPage } from "./skill.js";
import { api, attempt, button, el, fill } from "./ui.js";
import { isChinese, t } from "./words.js";

/** @type {Record<string, (scope: string, name: string) => Promise<import("./ui.js").Page>>} */
const PAGES = { library: libraryPage, playground: playgroundPage, runs: runsPage, schedules: schedulesPage, skill: skillPage, run: runPage };
const [root, header, main] = ["html", "header", "main"].map((tag) => /** @type {HTMLElement} */ (document.querySelector(tag)));
const light = el("span.faint", { id: "live" });
const { scope } = await api("me");
/** @type {import("./ui.js").Page} */
let page = { nodes: [] };

/** @param {string} key @param {string} value */
function choose(key, value) {
  localStorage.setItem(key, value);
  return show();
}

async function show() {
  const hash = location.hash;
  const [, asked, name = ""] = hash.split("/");
  const kind = Object.hasOwn(PAGES, asked) ? asked : "library";
  const isDark = (localStorage.theme ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light")) === "dark";
  root.lang = isChinese() ? "zh-CN" : "en";
  root.dataset.theme = isDark ? "dark" : "light";
  const link = (/** @type {string} */ label) => el("a", { href: `#/${label.toLowerCase()}`, "aria-current": label.toLowerCase() === kind && "page" }, t(label));
  fill(
    header,
    el("a.brand", { href: "#/" }, "jineng 技能"),
    ["Library", "Playground", "Runs", "Schedules"].map(link),
    el("span.grow", {}),
    light,
    button(isChinese() ? "English" : "中文", () => choose("language", isChinese() ? "en" : "zh")),
    button(isDark ? "Light" : "Dark", () => choose("theme", isDark ? "light" : "dark")),
  );
  const failed = (/** @type {Error} */ error) => ({ nodes: [el("p.error", {}, error.message)], onReload: show });
  const made = await PAGES[kind](scope, decodeURIComponent(name)).catch(failed);
  if (hash === location.hash) fill(main, (page = made).nodes);
}

/** @param {boolean} hasMissed Whether the connection was lost, so that events may have been missed. */
function listen(hasMissed) {
  const socket = new WebSocket(`${location.origin.replace("http", "ws")}/v1/events`);
  /** @type {Set<"onReload" | "onRun">} */
  const pending = new Set();
  // Events come in bursts, so the page handles each kind at most once in 200 ms.
  const note = (/** @type {"onReload" | "onRun"} */ kind) => {
    if (!pending.has(kind)) setTimeout(() => pending.delete(kind) && attempt(() => page[kind]?.()), 200);
    pending.add(kind);
  };
  socket.onopen = () => {
    Object.assign(light, { textContent: "●", className: "good", title: t("Connected") });
    if (hasMissed) /** @type {const} */ (["onReload", "onRun"]).forEach(note);
  };
  socket.onmessage = (message) => note(JSON.parse(message.data).type === "run" ? "onRun" : "onReload");
  socket.onclose = () => {
    Object.assign(light, { textContent: t("Reconnecting…"), className: "warning", title: "" });
    setTimeout(() => listen(true), 2000);
  };
}

addEventListener("hashchange", show);
listen(false);
await show();
