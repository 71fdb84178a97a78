//! For `doctor`: starting the server and the hook of each connected client, as that client's config has them.

use std::io::Write;
use std::process::{Command, Stdio};

use jineng_text::{clip, counted, one_line};
use jineng_tools::mcp::{Pool, Server};
use serde_json::{Value, json};

use super::environment::{Environment, Passing};
use super::{Files, hooks, server};
use crate::clients::Client;
use crate::clients::dialect::Dialect;
use crate::{Caller, Error, Finding, Health, Runtime};

pub(super) const TRUST_IN_CODEX: &str =
    "Codex skips a hook until you trust it: type /hooks there, and trust jineng's three.";

impl Runtime {
    pub(crate) fn client_findings(&self, progress: &dyn Fn(&str)) -> Vec<Finding> {
        let mut findings = Vec::new();
        let environment = Environment::of(self);
        for client in Client::all(&self.config()).values().filter(|client| client.mcp.is_some()) {
            let name = &client.name;
            progress(&format!("trying {name}"));
            let tried =
                self.files(client, None).and_then(|mut files| self.try_client(client, &mut files, &environment));
            // Whether jineng is in a file that cannot be read is unknown, and the client may not be in use.
            let found = tried.unwrap_or_else(|error| vec![(Health::Warning, error.message().into())]);
            findings.extend(
                found.into_iter().map(|(status, text)| Finding::new("client", status, format!("{name}: {text}"))),
            );
        }
        if findings.is_empty() {
            findings.push(Finding::new("client", Health::Off, "none is connected; see `jineng connect --help`"));
        }
        findings
    }

    /// Nothing, if the client is not connected.
    fn try_client(
        &self,
        client: &Client,
        files: &mut Files,
        environment: &Environment,
    ) -> Result<Vec<(Health, String)>, Error> {
        let again = format!("run `jineng connect {}`", client.name);
        let entry = server::find(&files.servers, &client.name)?;
        let hook = match client.dialect() {
            Some(dialect) => hooks::find(files.hooks(), dialect)?.map(|command| (dialect, command)),
            None => None,
        };
        let mut found = Vec::new();
        let judged = |tried: Result<String, String>| match tried {
            Ok(text) => (Health::Ok, text),
            Err(cause) => (Health::Error, format!("{cause}; {again}")),
        };
        match &entry {
            Some(entry) => found.push(judged(self.try_server(entry))),
            None if hook.is_some() => {
                found.push(judged(Err("it has the hook and no server to load a skill from".into())))
            }
            None => return Ok(found),
        }
        if let (Some(entry), Passing::Listed | Passing::ByReference(_)) = (&entry, Passing::of(&client.name)) {
            let is_listed = |name: &str| entry["env_vars"].as_array().is_some_and(|all| all.contains(&json!(name)));
            let lost = environment.named.iter().filter(|name| entry["env"].get(name).is_none() && !is_listed(name));
            let lost = Vec::from_iter(lost.map(String::as_str)).join(", ");
            found.extend(
                (!lost.is_empty()).then(|| (Health::Warning, format!("its server does not get {lost}; {again}"))),
            );
        }
        match hook {
            Some((dialect, command)) => {
                found.push(judged(self.try_hook(dialect, &command)));
                found.extend(obstacle(&client.name, files)?.map(|text| (Health::Warning, text.into())));
            }
            None if client.dialect().is_some() => {
                found
                    .push((Health::Off, format!("it has no hook, so its model is not told which skills fit; {again}")));
            }
            None => {}
        }
        Ok(found)
    }

    fn try_server(&self, entry: &Value) -> Result<String, String> {
        let project = self.places().current.to_string_lossy();
        let fill = |word: &Value| word.as_str().unwrap_or_default().replace("${workspaceFolder}", &project);
        let arguments = Vec::from_iter(entry["args"].as_array().into_iter().flatten().map(fill));
        // A reference to a variable that is not set is empty for a client.
        let values = entry["env"].as_object().into_iter().flatten();
        let values = values.map(|(name, value)| match *value == format!("${{{name}}}") {
            true => (name.clone(), json!(format!("${{{name}:-}}"))),
            false => (name.clone(), value.clone()),
        });
        let server =
            json!({"command": entry["command"], "args": arguments, "env": Value::from_iter(values), "cwd": project});
        let server: Server = serde_json::from_value(server)
            .map_err(|error| format!("its entry for the server is not valid: {error}"))?;
        let tools = Pool::default().tools("jineng", &server, &|| Ok(()));
        let tools = tools.map_err(|fault| jineng_action::redact(&fault.message, &server.secrets()))?;
        Ok(format!("the server starts, with {}", counted(tools.len(), "tool")))
    }

    /// Gives the hook a prompt that names a skill, so that silence is a fault.
    fn try_hook(&self, dialect: &Dialect, command: &[String]) -> Result<String, String> {
        let snapshot = self.snapshot();
        let is_plain = |name: &str| name.is_ascii() && jineng_skill::name::is_standard(name);
        let skill = snapshot.active().iter().find(|entry| entry.is_open_to(Caller::Model) && is_plain(&entry.key));
        let prompt = format!("try /{}", skill.map_or("none", |entry| &entry.key));
        let event = json!({"hook_event_name": dialect.prompt_event(), "cwd": self.places().current.to_string_lossy(), "prompt": prompt});
        let (program, arguments) = command.split_first().ok_or("its hook has no command")?;
        let run = || {
            let mut hook = Command::new(program);
            hook.args(arguments).arg("--dry-run").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
            let mut hook = hook.spawn()?;
            // A program that ends at once is judged by what it says.
            let _ = hook.stdin.take().map(|mut input| input.write_all(event.to_string().as_bytes()));
            hook.wait_with_output()
        };
        let output =
            run().map_err(|error: std::io::Error| format!("its hook `{program}` cannot be started: {error}"))?;
        match (output.status.success(), output.stdout.is_empty()) {
            (false, _) => {
                Err(format!("its hook fails: {}", clip(&one_line(&String::from_utf8_lossy(&output.stderr)), 300)))
            }
            (true, false) => Ok("the hook answers".into()),
            // It has other roots than this command, or there are no skills.
            (true, true)
                if skill.is_none()
                    || arguments.iter().any(|word| word == "--skills")
                    || !self.explicit_roots().is_empty() =>
            {
                Ok("the hook runs".into())
            }
            (true, true) => Err("its hook does not find the skills that are installed".into()),
        }
    }
}

/// What in the client's own settings keeps it from running the hook.
fn obstacle(client: &str, files: &mut Files) -> Result<Option<&'static str>, Error> {
    if client == "codex" {
        let config = files.servers.value()?;
        let mut trusted = config["hooks"]["state"].as_object().into_iter().flatten();
        let is_trusted = trusted
            .any(|(key, state)| key.contains("hooks.json:user_prompt_submit") && state["trusted_hash"].is_string());
        return Ok((!is_trusted).then_some(TRUST_IN_CODEX));
    }
    let settings = files.hooks().value().unwrap_or_default();
    let is_off = settings["disableAllHooks"] == true || settings["hooksConfig"]["enabled"] == false;
    Ok(is_off.then_some("its settings switch all hooks off"))
}
