// Writes two npm packages to FOLDER: `jineng`, which only starts the program, and the one with PROGRAM for this system.
// npm installs only the optional dependency that fits the system, so no install script is needed.
//
// Usage: node npm/pack.mjs PROGRAM FOLDER

import { execFileSync, execSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";

/** The systems that the release workflow builds for. */
const SYSTEMS = ["darwin-arm64", "linux-arm64", "linux-x64", "win32-x64"];

const [program, folder] = process.argv.slice(2).map((argument) => path.resolve(argument));
if (!folder) throw new Error("usage: node npm/pack.mjs PROGRAM FOLDER");
const repository = path.dirname(import.meta.dirname);
const version = execFileSync(program, ["--version"], { encoding: "utf8" }).trim().split(" ")[1];

/**
 * @param {Record<string, unknown>} manifest
 * @param {string[]} files
 */
function pack(manifest, files) {
  const draft = fs.mkdtempSync(path.join(os.tmpdir(), "jineng-"));
  for (const file of [...files, "LICENSE-APACHE", "LICENSE-MIT"]) {
    fs.copyFileSync(path.resolve(repository, file), path.join(draft, path.basename(file)));
  }
  const whole = { ...manifest, version, license: "MIT OR Apache-2.0" };
  fs.writeFileSync(path.join(draft, "package.json"), JSON.stringify(whole, null, 2));
  fs.mkdirSync(folder, { recursive: true });
  execSync("npm pack --silent", {
    cwd: draft,
    stdio: "inherit",
    env: { ...process.env, npm_config_pack_destination: folder },
  });
  fs.rmSync(draft, { recursive: true });
}

pack(
  {
    name: `jineng-${process.platform}-${process.arch}`,
    description: "The jineng program for one system. Install the package jineng instead.",
    os: [process.platform],
    cpu: [process.arch],
    libc: process.platform === "linux" ? ["glibc"] : undefined,
    preferUnplugged: true,
  },
  [program],
);
pack(
  {
    name: "jineng",
    description: "A runtime for Agent Skills: load any dialect, find the right one, serve it to an agent.",
    bin: { jineng: "jineng.mjs" },
    engines: { node: ">=18" },
    optionalDependencies: Object.fromEntries(SYSTEMS.map((system) => [`jineng-${system}`, version])),
  },
  ["npm/jineng.mjs", "README.md"],
);
