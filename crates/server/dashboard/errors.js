// Puts the server's errors in the reader's language, with advice about the page instead of about commands.

import { MESSAGES_IN_CHINESE, TITLES_IN_CHINESE } from "./chinese/errors.js";
import { isChinese, t } from "./words.js";

/** What to do on the page, by an error's code. @type {Record<string, string>} */
const HINTS = {
  skill_disabled: "An admin can enable it on its page.",
  unknown_skill: "Look for it in the library.",
  unknown_run: "Old runs are deleted from the record.",
  unknown_schedule: "It may have just been removed.",
  unknown_agent: "An admin can create one under Access.",
  scope_too_low: "Sign in with a token that may do more.",
  no_model: "Run `jineng model` on the server to set one up.",
  unreachable: "Check that it is running.",
};
const GRANT_HINT = "An admin can grant it under Permissions on the skill's page.";
/** Matches a clause that names a command or a flag for which the page has its own way. */
const COMMAND_ADVICE =
  /(^|[;:] )[^;:]*(jineng (grant|enable|disable|remove|runs|schedule|load|search|setup|agent|tools)|`--(allow|tz|arg|as)|openapi\.json)[^]*$/;

/** @param {string} text */
const sentence = (text) => text && text.replace(/^[a-z]/, (letter) => letter.toUpperCase()).replace(/[^.?!]$/, "$&.");

/**
 * Returns an error's message and advice. If there is no translation of the message, `original` has it.
 * @param {Record<string, any>} problem
 * @returns {{text: string, hint: string, original?: string}}
 */
export function explain({ code, message, hint }) {
  const cause = String(message).replace(COMMAND_ADVICE, "");
  const ownHint = `${message} ${hint}`.includes("jineng grant") ? GRANT_HINT : HINTS[code];
  const given = sentence((hint ?? "").replace(COMMAND_ADVICE, ""));
  if (!isChinese()) return { text: sentence(cause), hint: ownHint ?? given };
  const [pattern, translation] = MESSAGES_IN_CHINESE.find(([pattern]) => pattern.test(cause)) ?? [];
  const advice = t(ownHint ?? "");
  if (pattern) return { text: cause.replace(pattern, translation ?? ""), hint: advice };
  const title = TITLES_IN_CHINESE[code] ?? "操作失败";
  // These messages are a script's or a service's own words, and say more than any title.
  if (["script_failed", "tool_failed", undefined].includes(code))
    return { text: `${title}：${cause}`, hint: advice || given };
  return { text: `${title}。`, hint: advice, original: `${sentence(cause)} ${ownHint ? "" : given}` };
}
