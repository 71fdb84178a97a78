#!/usr/bin/env node
// Starts the program from the package that npm chose for this system.

import { spawn } from "node:child_process";
import { createRequire } from "node:module";

const system = `${process.platform}-${process.arch}`;

/** @param {string} message @returns {never} */
function fail(message) {
  console.error(`error: ${message}`);
  process.exit(2);
}

/** @returns {string} */
function findProgram() {
  try {
    return createRequire(import.meta.url).resolve(
      `jineng-${system}/jineng${process.platform === "win32" ? ".exe" : ""}`,
    );
  } catch {
    return fail(
      `the package jineng-${system} is not installed. Install jineng again without --omit=optional. ` +
        "If there is no such package, build jineng with Cargo.",
    );
  }
}

const child = spawn(findProgram(), process.argv.slice(2), { stdio: "inherit" });
// A terminal sends Ctrl-C to the program too, and a second one would tell it to stop without cleaning up.
process.on("SIGINT", () => process.stdin.isTTY || child.kill("SIGINT"));
process.on("SIGTERM", () => child.kill("SIGTERM"));
process.on("SIGHUP", () => child.kill("SIGHUP"));
child.on("error", (error) => fail(`jineng cannot be started: ${error.message}`));
child.on("exit", (code, signal) => {
  if (!signal) process.exit(code);
  process.removeAllListeners(signal);
  process.kill(process.pid, signal);
});
