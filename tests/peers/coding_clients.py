"""The real coding clients, each set up to talk only to a scripted model."""

import json
import os
import platform
import subprocess
from pathlib import Path

MODULES = Path(__file__).parent / "clients/node_modules"
SYSTEM = f"{platform.system().lower()}-{'x64' if platform.machine() == 'x86_64' else 'arm64'}"
QUIET = {
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
}


class Client:
    """A coding client.

    `load` returns the tool call with which its model loads a skill through jineng. `load_own` returns the call that
    loads it through the client's own tool.
    """

    name = own_folder = ""

    def __init__(self, world, model):
        self.world, self.model = world, model
        # Any request to another host is proxied to the scripted model, which refuses it.
        proxies = {"HTTP_PROXY": model.url, "HTTPS_PROXY": model.url, "NO_PROXY": "127.0.0.1,localhost"}
        self.environment = {"HOME": str(world.root / "home"), "PATH": os.environ["PATH"], "LANG": "C.UTF-8", **proxies}
        # A busy machine must not make the hook give up.
        self.environment["JINENG_HOOK_TIMEOUT"] = "60"
        self.set_up()

    def after_connect(self):
        """Does the steps that a user must do by hand after `connect`."""

    def say(self, prompt, *calls, again=False):
        """Sends a prompt, and returns the requests that the model got. `again` continues the last conversation."""
        self.model.calls[:], self.model.requests[:] = calls, []
        done = subprocess.run(
            [*self.command(again), prompt],
            cwd=self.world.project,
            env={**self.environment, "PWD": str(self.world.project)},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=240,
        )
        assert done.returncode == 0 and self.model.requests, done.stdout + done.stderr
        return list(self.model.requests)

    def load(self, skill):
        return [("mcp__jineng__load_skill", {"skill": skill})]


class ClaudeCode(Client):
    name, own_folder = "claude-code", ".claude/skills"

    def set_up(self):
        off = ["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_TELEMETRY", "DISABLE_AUTOUPDATER"]
        self.environment |= dict.fromkeys([*off, "DISABLE_ERROR_REPORTING"], "1")
        self.environment |= {"ANTHROPIC_BASE_URL": self.model.url, "ANTHROPIC_API_KEY": "none"}

    def command(self, again):
        allowed = ["--allowedTools", "Skill,mcp__jineng", "--permission-mode", "default"]
        return [MODULES / f"@anthropic-ai/claude-code-{SYSTEM}/claude", *allowed, *["--continue"] * again, "-p"]

    def load_own(self, skill):
        return [("Skill", {"skill": skill})]


class Codex(Client):
    name, own_folder = "codex", ".agents/skills"
    program = MODULES / ".bin/codex"

    def set_up(self):
        self.world.write(
            "home/.codex/config.toml",
            f'model = "gpt-6.3-astra"\nmodel_provider = "scripted"\nchatgpt_base_url = "{self.model.url}"\n'
            "check_for_update_on_startup = false\nanalytics.enabled = false\nfeedback.enabled = false\n"
            "features = { plugins = false, apps = false }\n"
            f'[model_providers.scripted]\nname = "scripted"\nbase_url = "{self.model.url}/v1"\n'
            'wire_api = "responses"\n',
        )

    def after_connect(self):
        """Trusts the hooks, as a user does under /hooks."""
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        command = [self.program, "app-server"]
        with subprocess.Popen(command, cwd=self.world.project, env=self.environment, text=True, **pipes) as server:

            def ask(method, **params):
                print(json.dumps({"id": method, "method": method, "params": params}), file=server.stdin, flush=True)
                return next(reply for reply in map(json.loads, server.stdout) if reply.get("id") == method)["result"]

            ask("initialize", clientInfo={"name": "test", "version": "1"})
            hooks = ask("hooks/list", cwds=[str(self.world.project)])["data"][0]["hooks"]
        with (self.world.root / "home/.codex/config.toml").open("a") as config:
            config.writelines(
                f'\n[hooks.state."{hook["key"]}"]\ntrusted_hash = "{hook["currentHash"]}"\n' for hook in hooks
            )

    def command(self, again):
        return [self.program, "exec", *["resume", "--last"] * again]

    def load(self, skill):
        return [("exec", f"text(await tools.mcp__jineng__load_skill({json.dumps({'skill': skill})}))")]

    def load_own(self, skill):
        command = {"cmd": f"cat {self.world.root}/home/{self.own_folder}/{skill}/SKILL.md"}
        return [("exec", f"text(await tools.exec_command({json.dumps(command)}))")]


class Gemini(Client):
    name, own_folder = "gemini", ".agents/skills"

    def set_up(self):
        settings = {**QUIET, "security": {"auth": {"selectedType": "gemini-api-key"}}}
        self.world.write("home/.gemini/settings.json", json.dumps(settings))
        self.environment |= {"GOOGLE_GEMINI_BASE_URL": self.model.url, "GEMINI_API_KEY": "none"}
        self.environment |= {"GEMINI_CLI_TRUST_WORKSPACE": "true"}

    def command(self, again):
        return [MODULES / ".bin/gemini", "-m", "gemini-2.5-flash", "--yolo", *["--resume", "latest"] * again, "-p"]

    def load(self, skill):
        return [("mcp_jineng_load_skill", {"skill": skill})]

    def load_own(self, skill):
        return [("activate_skill", {"name": skill})]


class Qwen(Client):
    name, own_folder = "qwen", ".agents/skills"

    def set_up(self):
        self.world.write("home/.qwen/settings.json", json.dumps(QUIET))
        self.environment |= {"OPENAI_BASE_URL": f"{self.model.url}/v1", "OPENAI_API_KEY": "none", "OPENAI_MODEL": "m"}
        # This client ignores NO_PROXY, so it would send the model's own requests through the proxy.
        del self.environment["HTTP_PROXY"], self.environment["HTTPS_PROXY"]

    def command(self, again):
        return [MODULES / ".bin/qwen", "--auth-type", "openai", "--yolo", *["--continue"] * again, "-p"]

    def load_own(self, skill):
        return [("skill", {"skill": skill})]


class OpenCode(Client):
    name, own_folder = "opencode", ".agents/skills"

    def set_up(self):
        options = {"baseURL": f"{self.model.url}/v1", "apiKey": "none"}
        provider = {"scripted": {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"m": {}}}}
        settings = {"autoupdate": False, "share": "disabled", "enabled_providers": ["scripted"], "model": "scripted/m"}
        self.world.write("home/.config/opencode/opencode.json", json.dumps({**settings, "provider": provider}))
        off = ["AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD"]
        self.environment |= {f"OPENCODE_DISABLE_{part}": "1" for part in off} | {"npm_config_offline": "true"}

    def command(self, again):
        return [MODULES / f"opencode-{SYSTEM}/bin/opencode", "run", *["--continue"] * again]

    def load(self, skill):
        return [("jineng_load_skill", {"skill": skill})]

    def load_own(self, skill):
        return [("skill", {"name": skill})]


CLIENTS = [ClaudeCode, Codex, Gemini, Qwen, OpenCode]
