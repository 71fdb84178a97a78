//! `connect` and `disconnect`: add jineng's server and hook to a client's own config, and leave the rest as it is.

mod client_files;
mod doctor;
mod environment;
mod file;
mod hooks;
mod program;
mod server;

use std::path::{Path, PathBuf};

pub use doctor::findings;
use jineng_core::client::Client;
use jineng_core::paths::absolute;
use jineng_core::{Error, Library, LibraryOptions};
use jineng_execution::Executor;
use serde::Serialize;

use self::client_files::{ClientFiles, nothing_changed};
use self::environment::{ServerEnvironment, VariablePassing};
use crate::dialect::HookDialect;

/// How a client should start jineng.
#[derive(Debug, Clone, Copy)]
pub struct Launch<'a> {
    /// The `jineng` program.
    pub program: &'a Path,
    /// The options that the library was opened with, which the client should pass too.
    pub options: &'a LibraryOptions,
    /// Whether to install the hook as well as the server.
    pub with_hook: bool,
}

/// What `connect` or `disconnect` did.
#[derive(Debug, Clone, Serialize)]
pub struct Connection {
    /// The client's file of MCP servers.
    #[serde(serialize_with = "jineng_skill::serialize_path")]
    pub path: PathBuf,
    /// The file that the hook was added to or removed from.
    pub hook: Option<String>,
    /// Whether any file was changed.
    pub changed: bool,
    /// What the user must still do, or should know.
    pub notes: Vec<String>,
}

/// Makes `client` start jineng as an MCP server and as a hook. With `file`, only the server is added, and only there.
pub fn connect(
    executor: &Executor,
    client: &str,
    file: Option<&Path>,
    launch: Launch<'_>,
) -> Result<Connection, Error> {
    let library = executor.library();
    let client = Client::named(client, &library.config())?;
    let mut environment = ServerEnvironment::of(executor);
    if launch.program.is_relative() {
        // The file is shared between machines, so no path of this machine belongs in it.
        environment.values.clear();
    }
    let copy = program::lasting_path(launch.program, &library.paths().home);
    let (server, mut hook) =
        commands(library, &client, Launch { program: copy.as_deref().unwrap_or(launch.program), ..launch })?;
    let dialect = HookDialect::named(&client.name).filter(|_| file.is_none());
    let mut files = ClientFiles::read(library.paths(), &client, file)?;
    server::add(&mut files.servers, &client.name, &server, &environment).map_err(nothing_changed)?;
    // The hook uses the same home as the server, which may have been set earlier. A value such as `${...}` is not a path.
    let entry = server::find(&files.servers, &client.name).map_err(nothing_changed)?.unwrap_or_default();
    if let Some(home) = entry["env"]["JINENG_HOME"].as_str().filter(|home| Path::new(home).is_absolute()) {
        hook.extend(["--home".into(), home.into()]);
    }
    match dialect {
        Some(dialect) if launch.with_hook => hooks::add(files.hooks(), dialect, &hook).map_err(nothing_changed)?,
        Some(dialect) => hooks::remove(files.hooks(), dialect).map_err(nothing_changed)?,
        None => {}
    }
    copy.iter().try_for_each(|copy| program::copy(launch.program, copy))?;
    let changed = files.save()?;
    let hook = (dialect.is_some() && launch.with_hook).then(|| files.hooks().path.to_string_lossy().into_owned());
    if hook.is_some() {
        // The index is built now, so that the first prompt need not build it within the hook's two seconds.
        library.snapshot().warm(None);
    }
    let mut notes = notes(library, &client, hook.is_some(), file.is_some() && launch.with_hook, &environment);
    notes.extend(copy.map(|copy| {
        let copy = copy.display();
        format!("jineng is running from a cache, so it copied itself to {copy}. To update that copy, connect again.")
    }));
    Ok(Connection { path: files.servers.path, hook, changed, notes })
}

/// Removes what [`connect`] added.
pub fn disconnect(library: &Library, client: &str, file: Option<&Path>) -> Result<Connection, Error> {
    let client = Client::named(client, &library.config())?;
    let mut files = ClientFiles::read(library.paths(), &client, file)?;
    server::remove(&mut files.servers, &client.name).map_err(nothing_changed)?;
    let mut hook = None;
    if let Some(dialect) = HookDialect::named(&client.name).filter(|_| file.is_none()) {
        let had_hook = hooks::find(files.hooks(), dialect).map_err(nothing_changed)?.is_some();
        hook = had_hook.then(|| files.hooks().path.to_string_lossy().into_owned());
        hooks::remove(files.hooks(), dialect).map_err(nothing_changed)?;
    }
    let changed = files.save()?;
    let note = "What jineng has learned from your requests stays until `jineng learn --forget`.";
    Ok(Connection { path: files.servers.path, hook, changed, notes: Vec::from_iter(changed.then(|| note.into())) })
}

/// Returns the commands of the server and of the hook. A client starts them from any folder, so each path is absolute.
fn commands(library: &Library, client: &Client, launch: Launch<'_>) -> Result<(Vec<String>, Vec<String>), Error> {
    let Launch { program, options, .. } = launch;
    if options.database.as_ref().is_some_and(|url| url.starts_with("postgres") && url.contains("://")) {
        let message = "a PostgreSQL address may hold a password, so it is not written to a client's config";
        return Err(Error::invalid(message, "set `database` in config.toml"));
    }
    let text = |path: &Path| path.to_string_lossy().into_owned();
    let mut shared_flags = Vec::from_iter(library.explicit_roots().iter().map(|root| ("--skills", text(root))));
    shared_flags.extend(options.database.as_ref().map(|_| ("--database", text(library.database().file()))));
    // Cursor starts a user's servers in the home folder.
    let of_cursor = (client.name == "cursor").then(|| "${workspaceFolder}".to_owned());
    let project = options.project.as_ref().map(|_| text(&library.paths().current)).or(of_cursor);
    let mut server_flags = Vec::from_iter(project.map(|project| ("--project", project)));
    if let Some(folder) = &options.workspace {
        server_flags.push(("--workspace", text(&absolute(folder)?)));
    }
    if let Some(model) = &options.embed {
        let is_folder = Path::new(model).is_dir();
        server_flags.push(("--embed", if is_folder { text(&absolute(model.as_ref())?) } else { model.clone() }));
    }
    let command = |name: &str, own_flags: Vec<(&str, String)>| {
        let start = [text(program), name.into(), "--client".into(), client.name.clone()];
        let flags = own_flags.into_iter().chain(shared_flags.clone()).flat_map(|(flag, value)| [flag.into(), value]);
        start.into_iter().chain(flags).collect()
    };
    Ok((command("mcp", server_flags), command("hook", Vec::new())))
}

/// Returns what the user must still do after `connect`, or should know.
fn notes(
    library: &Library,
    client: &Client,
    has_hook: bool,
    is_hook_skipped: bool,
    environment: &ServerEnvironment,
) -> Vec<String> {
    let name = &client.name;
    let mut notes = vec![format!("Restart {name} to use it.")];
    match name.as_str() {
        "codex" if has_hook => notes.push(doctor::TRUST_IN_CODEX.into()),
        "gemini" => notes.push("Gemini CLI starts the server only in a folder that you have told it to trust.".into()),
        _ => {}
    }
    if is_hook_skipped && HookDialect::named(name).is_some() {
        notes.push(format!(
            "The hook, which names the skills for each prompt, needs `jineng connect {name}` without `--config`."
        ));
    }
    let names = Vec::from_iter(environment.named.iter().map(String::as_str)).join(", ");
    match VariablePassing::of(name) {
            VariablePassing::Never if !names.is_empty() => notes.push(format!(
                "{name} passes no variables on to a server. To use {names} there, add each with its value under `env` in that file."
            )),
            VariablePassing::Listed | VariablePassing::ByReference(_) => notes.push(format!(
                "{name} passes on only the variables that are named there, so connect again when your config or a skill needs another."
            )),
            _ => {}
        }
    if library.lessons().is_enabled() {
        notes.push(
                "To route better, jineng stores the requests that lead to a skill or find none, in its own database and \
                 without secrets. `jineng learn --forget` deletes them, and `enabled = false` under [learn] in config.toml \
                 turns this off."
                    .into(),
            );
    }
    notes
}
