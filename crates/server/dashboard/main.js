// What all pages share: navigation, language, theme, and the WebSocket that says when something has changed.

import { poll, refresh, request } from "./data.js";
import { explain } from "./errors.js";
import { accessPage } from "./pages/access.js";
import { chatPage } from "./pages/chat.js";
import { libraryPage } from "./pages/library.js";
import { playgroundPage } from "./pages/playground.js";
import { runPage, runsPage } from "./pages/runs.js";
import { schedulePage } from "./pages/schedule-form.js";
import { schedulesPage } from "./pages/schedules.js";
import { skillPage } from "./pages/skill.js";
import { usagePage } from "./pages/usage.js";
import { drawNow, el, mount, redraw } from "./view.js";
import { button, toast, toastView } from "./widgets.js";
import { isChinese, t } from "./words.js";

/** @typedef {{name: string, query: URLSearchParams, isAdmin: boolean, mayUpload: boolean}} Visit What the address
 * names, and who looks. */

/** Each page, with the entry of the menu that it is under. @type {Record<string, [(visit: Visit) => any, string]>} */
const PAGES = {
  library: [libraryPage, "Library"],
  skill: [skillPage, "Library"],
  chat: [chatPage, "Chat"],
  playground: [playgroundPage, "Playground"],
  runs: [runsPage, "Runs"],
  run: [runPage, "Runs"],
  schedules: [schedulesPage, "Schedules"],
  schedule: [schedulePage, "Schedules"],
  usage: [usagePage, "Usage"],
  access: [accessPage, "Access"],
};
/** Events come in bursts, so those within this many milliseconds are handled together. */
const BURST = 250;

const token = await request("/v1/me");
const isAdmin = token.scope === "admin";
const prefersDark = matchMedia("(prefers-color-scheme: dark)");
/** How far down the user had scrolled, for each entry of the browser's history. @type {Map<string, number>} */
const positions = new Map();
let isConnected = false;

function app() {
  const [path, query] = location.hash.split("?");
  const [, asked, name = ""] = path.split("/");
  const [page, section] = Object.hasOwn(PAGES, asked) ? PAGES[asked] : PAGES.library;
  const isDark = localStorage.theme ? localStorage.theme === "dark" : prefersDark.matches;
  document.documentElement.lang = isChinese() ? "zh-CN" : "en";
  document.documentElement.dataset.theme = isDark ? "dark" : "light";
  document.title = `${t(section)} · jineng`;
  // Unlike decodeURIComponent, this does not throw at a stray percent sign.
  const visit = {
    name: new URLSearchParams(`=${name.replace(/[+&]/g, encodeURIComponent)}`).get("") ?? "",
    query: new URLSearchParams(query),
    isAdmin,
    mayUpload: isAdmin || token.scope === "publish",
  };
  return [header(section, isDark), el("main", { key: path }, page(visit)), toastView()];
}

/** @param {string} section @param {boolean} isDark */
function header(section, isDark) {
  const menu = new Set(Object.values(PAGES).map(([, label]) => label));
  if (!isAdmin) menu.delete("Access");
  const link = (/** @type {string} */ label) =>
    el("a", { href: `#/${label.toLowerCase()}`, "aria-current": label === section && "page" }, t(label));
  const signOut = () => request("/dashboard/api/sign-out", "POST").then(() => location.assign("/"));
  const light = isConnected
    ? el("span.good", { id: "live", title: `${t("Connected")}: ${token.name}` }, "●")
    : el("span.warning", { id: "live" }, t("Connecting…"));
  return el(
    "header",
    {},
    el("a.brand", { href: "#/" }, "jineng 技能"),
    el("nav", {}, [...menu].map(link)),
    el(
      "div.row",
      {},
      light,
      button(isChinese() ? "English" : "中文", () => (localStorage.language = isChinese() ? "en" : "zh")),
      button(isDark ? "Light" : "Dark", () => (localStorage.theme = isDark ? "light" : "dark")),
      button("Sign out", signOut),
    ),
  );
}

function listen() {
  const socket = new WebSocket(`${location.origin.replace("http", "ws")}/v1/events`);
  /** @type {Set<string>} */
  const pending = new Set();
  socket.onopen = () => {
    isConnected = true;
    refresh();
  };
  socket.onmessage = ({ data }) => {
    const { type } = JSON.parse(data);
    const handle = () => pending.delete(type) && refresh(type === "run" ? /^\/v1\/(runs\?|schedules|usage)/ : /./);
    if (!pending.has(type)) setTimeout(handle, BURST);
    pending.add(type);
  };
  socket.onclose = () => {
    isConnected = false;
    redraw();
    setTimeout(listen, 2000);
  };
}

/** A new page opens at its top. One that the user goes back to opens where they left it. */
function arrive() {
  if (!history.state) history.replaceState(String(Math.random()), "");
  const position = positions.get(history.state) ?? 0;
  drawNow();
  scrollTo(0, position);
}

history.scrollRestoration = "manual";
addEventListener("hashchange", arrive);
// A scroll event comes late, so a quick click on a link would otherwise leave an old position.
for (const kind of ["scroll", "click"])
  addEventListener(kind, () => history.state && positions.set(history.state, scrollY));
prefersDark.addEventListener("change", redraw);
mount(document.body, app, (error) => toast(Object.values(explain(Object(error))).join(" "), "error"));
arrive();
listen();
setInterval(poll, 1000);
