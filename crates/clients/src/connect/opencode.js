// Written by `jineng connect opencode`, which replaces it; `jineng disconnect opencode` removes it.
// It passes OpenCode's events to `jineng hook`, and adds the answer to the prompt.
import { execFile } from "node:child_process";

const COMMAND = ["jineng", "hook"];

/**
 * The text to add to the prompt. It is empty if there is none, or if anything fails.
 * @param {object} event
 * @returns {Promise<string>}
 */
async function ask(event) {
  try {
    const output = await new Promise((resolve) => {
      const hook = execFile(COMMAND[0], COMMAND.slice(1), { timeout: 3000 }, (_, printed) => resolve(printed));
      hook.stdin?.on("error", () => {});
      hook.stdin?.end(JSON.stringify(event));
    });
    return JSON.parse(output).hookSpecificOutput.additionalContext;
  } catch {
    return "";
  }
}

/** @typedef {{ id: string, sessionID: string, messageID: string, type: string, text?: string, synthetic?: boolean }} Part */

/** @param {{ directory: string }} context */
export const Jineng = async ({ directory: cwd }) => ({
  /**
   * @param {{ sessionID: string }} input
   * @param {{ parts: Part[] }} output
   */
  "chat.message": async ({ sessionID: session_id }, { parts }) => {
    const prompt = parts.flatMap((part) => (part.type === "text" && !part.synthetic ? [part.text] : [])).join("\n");
    const text = await ask({ hook_event_name: "UserPromptSubmit", session_id, cwd, prompt });
    const last = parts.at(-1);
    if (text && last) {
      // Parts are kept in the order of their ids.
      const { id, sessionID, messageID } = last;
      parts.push({ id: `${id}j`, sessionID, messageID, type: "text", text, synthetic: true });
    }
  },

  /** @param {{ tool: string, sessionID: string, callID: string, args: object }} input */
  "tool.execute.after": async ({ tool: tool_name, sessionID: session_id, callID: tool_use_id, args: tool_input }) => {
    if (["skill", "jineng_load_skill", "jineng_search_skills"].includes(tool_name)) {
      await ask({ hook_event_name: "PostToolUse", session_id, cwd, tool_name, tool_use_id, tool_input });
    }
  },

  /** @param {{ event: { type: string, properties: { sessionID?: string } } }} input */
  event: async ({ event }) => {
    if (event.type === "session.compacted") {
      await ask({ hook_event_name: "PostCompact", session_id: event.properties.sessionID, cwd });
    }
  },
});
