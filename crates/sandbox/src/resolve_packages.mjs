// Lets `import` find packages in NODE_PATH, as `require` does. Node loads this file before a skill's script.

import { register } from "node:module";
import { delimiter, join } from "node:path";
import process from "node:process";
import { pathToFileURL } from "node:url";
import { isMainThread } from "node:worker_threads";

// Node loads a registered file again, in the thread that resolves imports.
if (isMainThread) register(import.meta.url);

/** @type {import("node:module").ResolveHook} */
export async function resolve(specifier, context, next) {
  try {
    return await next(specifier, context);
  } catch (error) {
    const isPackage = !/^[./#]|:/.test(specifier);
    for (const folder of isPackage ? (process.env.NODE_PATH ?? "").split(delimiter) : []) {
      try {
        return await next(specifier, { ...context, parentURL: pathToFileURL(join(folder, "..", "main.js")).href });
      } catch {
        // The original error is the one to report, because it names the script.
      }
    }
    throw error;
  }
}
