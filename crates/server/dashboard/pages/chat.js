// A chat with the agent. Each answer has a WebSocket of its own, so closing that stops it.

import { draft, refresh, use } from "../data.js";
import { explain } from "../errors.js";
import { choiceField, formState } from "../fields.js";
import { parse, stringify } from "../json.js";
import { drawNow, el } from "../view.js";
import { button, failure, heading, note, notice } from "../widgets.js";
import { t } from "../words.js";

/** @typedef {import("../data.js").Json} Json */
/**
 * @typedef {object} Exchange A request, and what has come of it so far.
 * @property {string} request
 * @property {Json[]} steps The texts and calls on the way to the answer.
 * @property {WebSocket} [socket] It is set until the answer has ended.
 * @property {Json} [question]
 * @property {Json} [answer]
 * @property {Json} [problem]
 */

/** @param {import("../main.js").Visit} visit */
export function chatPage({ isAdmin }) {
  const state = draft("chat", formState);
  /** @type {string[]} */
  const models = use("/v1/models").value?.data.map((/** @type {Json} */ { id }) => id) ?? [];
  if (!models.includes(state.values.model)) state.values.model = models[0];
  /** @type {Exchange[]} */
  const exchanges = draft(`chat with ${state.values.model}`, () => []);
  const running = exchanges.at(-1)?.socket;
  const submit = () => {
    if (running || !state.values.text?.trim()) return;
    ask(exchanges, state.values.model, state.values.text);
    state.values.text = "";
  };
  // Enter also confirms a word in an input method for Chinese, and must not send the request then.
  const keydown = (/** @type {KeyboardEvent} */ event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === 229) return;
    event.preventDefault();
    submit();
  };
  const input = (/** @type {{target: HTMLInputElement}} */ { target }) => (state.values.text = target.value);
  const label = t("Your message");
  const box = el("textarea.grow", {
    value: state.values.text ?? "",
    rows: 2,
    "aria-label": label,
    placeholder: label,
    input,
    keydown,
  });
  const stop = () => {
    exchanges[exchanges.length - 1].problem = { code: "cancelled", message: "the answer was stopped" };
    running?.close();
  };
  const retry = () => ask(exchanges, state.values.model, exchanges.pop()?.request ?? "");
  const send = running ? button("Stop", stop, "primary") : el("button.primary", {}, t("Send"));
  const startOver = () => exchanges.splice(0).at(-1)?.socket?.close();
  const agent = choiceField(
    state,
    { name: "model", label: t("Agent") },
    models.map((id) => [id, id === "jineng" ? t("All skills") : id]),
  );
  const hasNoModel = isAdmin && use("/dashboard/api/setup").value?.has_model === false;
  return [
    heading(
      "Chat",
      el("span.grow", {}),
      models.length > 1 && agent,
      exchanges.length > 0 && button("New chat", startOver),
    ),
    hasNoModel && failure({ code: "no_model", message: "no model is configured" }),
    exchanges.length
      ? exchanges.map(exchangeView)
      : note(t("Ask for something, and the model will use the skills. Start with /name to choose a skill.")),
    !running && exchanges.at(-1)?.problem && el("p", {}, button("Try again", retry)),
    el("form.row.composer", { submit }, box, send),
  ];
}

/** @param {Exchange[]} exchanges @param {string} model @param {string} request */
function ask(exchanges, model, request) {
  const said = (/** @type {string} */ role, /** @type {string} */ content) => ({ role, content });
  // The model is told what is on the screen, even of an answer that was stopped.
  const earlier = exchanges.flatMap(({ request, answer, steps }) => [
    said("user", request),
    said("assistant", answer?.text ?? steps.at(-1)?.text ?? ""),
  ]);
  const socket = new WebSocket(`${location.origin.replace("http", "ws")}/dashboard/api/chat`);
  /** @type {Exchange} */
  const exchange = { request, steps: [], socket };
  exchanges.push(exchange);
  socket.onopen = () => socket.send(JSON.stringify({ model, messages: [...earlier, said("user", request)] }));
  socket.onmessage = ({ data }) => {
    const isAtEnd = scrollY + innerHeight > document.body.scrollHeight - 80;
    record(exchange, parse(data));
    drawNow();
    if (isAtEnd && location.hash === "#/chat") scrollTo(0, document.body.scrollHeight);
  };
  socket.onclose = () => {
    if (!exchange.answer) exchange.problem ??= { code: "unreachable", message: "the server did not answer" };
    Object.assign(exchange, { socket: undefined, question: undefined });
    // The answer may have added a grant, a skill or a schedule.
    refresh();
  };
}

/** @param {Exchange} exchange @param {Json} event */
function record(exchange, { type, data }) {
  const { steps } = exchange;
  const last = steps.at(-1);
  exchange.question = type === "question" ? data : undefined;
  if (last?.text !== undefined && ["retry", "answer"].includes(type)) steps.pop();
  if (type === "text" && last?.text !== undefined) last.text += data;
  else if (type === "text") steps.push({ text: data });
  else if (type === "skill") steps.push({ tool: "load_skill", args: { skill: data } });
  else if (type === "call") steps.push({ tool: data[0], args: data[1] });
  else if (type === "failed" && last) last.error = data;
  else if (type === "answer") exchange.answer = data;
  else if (type === "problem") exchange.problem = { ...data, message: data.detail };
}

/** @param {Exchange} exchange */
function exchangeView(exchange) {
  const { request, steps, socket, answer, problem } = exchange;
  const source = (/** @type {Json} */ { path, url }) => el("a", { href: url, download: "" }, path);
  return [
    el("div.card.request", {}, el("p.text", {}, request)),
    el(
      "div.card.reply",
      { "aria-live": "polite" },
      steps.map(stepView),
      questionView(exchange),
      // The server has escaped any HTML that the model wrote, and dropped its images.
      answer && el("div.prose", { html: answer.html }),
      answer?.truncated && notice("warning", t("The model's own limit cut this answer short.")),
      answer?.sources.length > 0 &&
        el("p.row.sources", {}, el("span.faint", {}, t("Sources")), answer?.sources.map(source)),
      failure(problem),
      socket && !answer && !problem && !exchange.question && note(t("Working…")),
    ),
  ];
}

/** @param {Json} step */
function stepView({ text, tool, args, error }) {
  if (text !== undefined) return el("p.text", {}, text);
  const words = Object.values(Object(args)).map((value) => (typeof value === "string" ? value : stringify(value)));
  const summary = el(
    "summary",
    {},
    el(error ? "span.error" : "span.faint", {}, `${error ? "✗" : "→"} ${tool} ${words.join(" ")}`),
  );
  const cause = error && el("p.error.clamp", {}, explain({ message: error }).text);
  return [el("details.call", {}, summary, el("pre", {}, stringify(args, 2))), cause];
}

/** @param {Exchange} exchange */
function questionView(exchange) {
  const { question, socket } = exchange;
  const reply = (/** @type {string} */ label, /** @type {string} */ verdict) =>
    button(label, () => {
      socket?.send(verdict);
      exchange.question = undefined;
    });
  const answers = [
    reply("Allow once", "once"),
    !question?.is_proposal && reply("Always allow", "always"),
    reply("Deny", "no"),
  ];
  return (
    question &&
    notice(
      "warning",
      el("strong", {}, t("This needs your approval.")),
      el("pre", {}, question.text),
      el("div.row", {}, answers),
    )
  );
}
