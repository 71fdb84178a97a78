//! For `doctor`: starts the server and the hook of each connected client, exactly as that client's config names them.

use std::io::Write;
use std::process::{Command, Stdio};

use jineng_core::client::Client;
use jineng_core::{Error, Finding, Health, Library};
use jineng_execution::Executor;
use jineng_library::Caller;
use jineng_text::{clip, counted, one_line};
use jineng_tools::mcp::{McpServerConfig, ServerPool};
use serde_json::{Value, json};

use super::client_files::ClientFiles;
use super::environment::{ServerEnvironment, VariablePassing};
use super::{hooks, server};
use crate::dialect::HookDialect;

pub(super) const TRUST_IN_CODEX: &str =
    "Codex skips a hook until you trust it: type /hooks there, and trust jineng's three.";

/// Reports on each client that is connected.
pub fn findings(executor: &Executor, progress: &dyn Fn(&str)) -> Vec<Finding> {
    let library = executor.library();
    let mut findings = Vec::new();
    let environment = ServerEnvironment::of(executor);
    for client in Client::all(&library.config()).iter().filter(|client| client.config.mcp.is_some()) {
        let name = &client.name;
        progress(&format!("trying {name}"));
        let tried = ClientFiles::read(library.paths(), client, None)
            .and_then(|mut files| try_client(library, client, &mut files, &environment));
        // Whether jineng is in a file that cannot be read is unknown, and the client may not be in use.
        let found = tried.unwrap_or_else(|error| vec![(Health::Warning, error.message().into())]);
        findings
            .extend(found.into_iter().map(|(status, text)| Finding::new("client", status, format!("{name}: {text}"))));
    }
    if findings.is_empty() {
        findings.push(Finding::new("client", Health::Off, "none is connected; see `jineng connect --help`"));
    }
    findings
}

/// Tries one client's server and hook. Returns nothing if the client is not connected.
fn try_client(
    library: &Library,
    client: &Client,
    files: &mut ClientFiles,
    environment: &ServerEnvironment,
) -> Result<Vec<(Health, String)>, Error> {
    let again = format!("run `jineng connect {}`", client.name);
    let entry = server::find(&files.servers, &client.name)?;
    let hook = match HookDialect::named(&client.name) {
        Some(dialect) => hooks::find(files.hooks(), dialect)?.map(|command| (dialect, command)),
        None => None,
    };
    let mut found = Vec::new();
    let to_finding = |tried: Result<String, String>| match tried {
        Ok(text) => (Health::Ok, text),
        Err(cause) => (Health::Error, format!("{cause}; {again}")),
    };
    match &entry {
        Some(entry) => found.push(to_finding(try_server(library, entry))),
        None if hook.is_some() => {
            found.push(to_finding(Err("it has the hook and no server to load a skill from".into())))
        }
        None => return Ok(found),
    }
    if let (Some(entry), VariablePassing::Listed | VariablePassing::ByReference(_)) =
        (&entry, VariablePassing::of(&client.name))
    {
        let is_listed = |name: &str| entry["env_vars"].as_array().is_some_and(|all| all.contains(&json!(name)));
        let missing = environment.named.iter().filter(|name| entry["env"].get(name).is_none() && !is_listed(name));
        let missing = Vec::from_iter(missing.map(String::as_str)).join(", ");
        found.extend(
            (!missing.is_empty()).then(|| (Health::Warning, format!("its server does not get {missing}; {again}"))),
        );
    }
    match hook {
        Some((dialect, command)) => {
            found.push(to_finding(try_hook(library, dialect, &command)));
            found.extend(obstacle(&client.name, files)?.map(|text| (Health::Warning, text.into())));
        }
        None if HookDialect::named(&client.name).is_some() => {
            found.push((Health::Off, format!("it has no hook, so its model is not told which skills fit; {again}")));
        }
        None => {}
    }
    Ok(found)
}

fn try_server(library: &Library, entry: &Value) -> Result<String, String> {
    let project = library.paths().current.to_string_lossy();
    let fill = |word: &Value| word.as_str().unwrap_or_default().replace("${workspaceFolder}", &project);
    let arguments = Vec::from_iter(entry["args"].as_array().into_iter().flatten().map(fill));
    // A client expands a reference to an unset variable as an empty string.
    let values = entry["env"].as_object().into_iter().flatten();
    let values = values.map(|(name, value)| match *value == format!("${{{name}}}") {
        true => (name.clone(), json!(format!("${{{name}:-}}"))),
        false => (name.clone(), value.clone()),
    });
    let server =
        json!({"command": entry["command"], "args": arguments, "env": Value::from_iter(values), "cwd": project});
    let server: McpServerConfig =
        serde_json::from_value(server).map_err(|error| format!("its entry for the server is not valid: {error}"))?;
    let tools = ServerPool::default().tools("jineng", &server, &|| Ok(()));
    let tools = tools.map_err(|fault| jineng_action::redact(&fault.message, &server.secrets()))?;
    Ok(format!("the server starts, with {}", counted(tools.len(), "tool")))
}

/// Gives the hook a prompt that names a skill, so that an empty answer means that it does not work.
fn try_hook(library: &Library, dialect: &HookDialect, command: &[String]) -> Result<String, String> {
    let snapshot = library.snapshot();
    let is_plain = |name: &str| name.is_ascii() && jineng_skill::name::is_standard(name);
    let skill = snapshot.active().iter().find(|entry| entry.is_open_to(Caller::Model) && is_plain(&entry.key));
    let prompt = format!("try /{}", skill.map_or("none", |entry| &entry.key));
    let event = json!({"hook_event_name": dialect.prompt_event(), "cwd": library.paths().current.to_string_lossy(), "prompt": prompt});
    let (program, arguments) = command.split_first().ok_or("its hook has no command")?;
    let run = || {
        let mut hook = Command::new(program);
        hook.args(arguments).arg("--dry-run").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut hook = hook.spawn()?;
        // A program that ends at once is to_finding by what it says.
        let _ = hook.stdin.take().map(|mut input| input.write_all(event.to_string().as_bytes()));
        hook.wait_with_output()
    };
    let output = run().map_err(|error: std::io::Error| format!("its hook `{program}` cannot be started: {error}"))?;
    match (output.status.success(), output.stdout.is_empty()) {
        (false, _) => {
            Err(format!("its hook fails: {}", clip(&one_line(&String::from_utf8_lossy(&output.stderr)), 300)))
        }
        (true, false) => Ok("the hook answers".into()),
        // An empty answer is expected if there are no skills, or if the hook has other roots than this command.
        (true, true)
            if skill.is_none()
                || arguments.iter().any(|word| word == "--skills")
                || !library.explicit_roots().is_empty() =>
        {
            Ok("the hook runs".into())
        }
        (true, true) => Err("its hook does not find the skills that are installed".into()),
    }
}

/// Returns what in the client's own settings keeps it from running the hook.
fn obstacle(client: &str, files: &mut ClientFiles) -> Result<Option<&'static str>, Error> {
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
