//! `connect` and `disconnect`: jineng's server and hook in a client's own config, with the rest left as it is.

mod environment;
mod file;
mod hooks;
mod server;
mod trial;

use std::path::{Path, PathBuf};

use serde::Serialize;

use self::environment::{Environment, Passing};
use self::file::ConfigFile;
use super::{Client, locate};
use crate::places::absolute;
use crate::{Error, ErrorKind, Options, Runtime};

/// How a client is to start jineng.
#[derive(Debug, Clone, Copy)]
pub struct Launch<'a> {
    /// The `jineng` program.
    pub program: &'a Path,
    /// Those that this runtime was opened with, which the client is to give too.
    pub options: &'a Options,
    /// Whether to install the hook, beside the server.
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

/// A client's files. All are changed in memory before any is written, so a fault in one leaves all as they were.
struct Files {
    servers: ConfigFile,
    /// It is `None` if the client keeps its hooks beside its servers.
    hooks: Option<ConfigFile>,
}

impl Files {
    fn hooks(&mut self) -> &mut ConfigFile {
        self.hooks.as_mut().unwrap_or(&mut self.servers)
    }

    /// Returns whether any had changed.
    fn save(&self) -> Result<bool, Error> {
        let files = || self.hooks.iter().chain([&self.servers]);
        files().try_for_each(ConfigFile::save)?;
        Ok(files().any(ConfigFile::is_changed))
    }
}

impl Runtime {
    /// Has `client` start jineng as an MCP server and as a hook. With `file`, only the server is added, and only there.
    pub fn connect(&self, client: &str, file: Option<&Path>, launch: Launch<'_>) -> Result<Connection, Error> {
        let client = Client::named(client, &self.config())?;
        let mut environment = Environment::of(self);
        if launch.program.is_relative() {
            // The file is shared between machines, so no path of this one belongs in it.
            environment.values.clear();
        }
        let (server, mut hook) = self.commands(&client, launch)?;
        let dialect = client.dialect().filter(|_| file.is_none());
        let mut files = self.files(&client, file)?;
        server::add(&mut files.servers, &client.name, &server, &environment).map_err(unchanged)?;
        // The hook uses the server's home, which may have been written earlier. `${...}` only passes a variable on.
        let entry = server::find(&files.servers, &client.name).map_err(unchanged)?.unwrap_or_default();
        if let Some(home) = entry["env"]["JINENG_HOME"].as_str().filter(|home| Path::new(home).is_absolute()) {
            hook.extend(["--home".into(), home.into()]);
        }
        match dialect {
            Some(dialect) if launch.with_hook => hooks::add(files.hooks(), dialect, &hook).map_err(unchanged)?,
            Some(dialect) => hooks::remove(files.hooks(), dialect).map_err(unchanged)?,
            None => {}
        }
        let changed = files.save()?;
        let hook = (dialect.is_some() && launch.with_hook).then(|| files.hooks().path.to_string_lossy().into_owned());
        if hook.is_some() {
            // So that the first prompt need not build the index within the hook's two seconds.
            self.snapshot().warm(None);
        }
        let notes = self.notes(&client, hook.is_some(), file.is_some() && launch.with_hook, &environment);
        Ok(Connection { path: files.servers.path, hook, changed, notes })
    }

    /// Removes what [`Self::connect`] added.
    pub fn disconnect(&self, client: &str, file: Option<&Path>) -> Result<Connection, Error> {
        let client = Client::named(client, &self.config())?;
        let mut files = self.files(&client, file)?;
        server::remove(&mut files.servers, &client.name).map_err(unchanged)?;
        let mut hook = None;
        if let Some(dialect) = client.dialect().filter(|_| file.is_none()) {
            let had_hook = hooks::find(files.hooks(), dialect).map_err(unchanged)?.is_some();
            hook = had_hook.then(|| files.hooks().path.to_string_lossy().into_owned());
            hooks::remove(files.hooks(), dialect).map_err(unchanged)?;
        }
        let changed = files.save()?;
        let note = "What jineng has learned from your requests stays until `jineng learn --forget`.";
        Ok(Connection { path: files.servers.path, hook, changed, notes: Vec::from_iter(changed.then(|| note.into())) })
    }

    fn files(&self, client: &Client, file: Option<&Path>) -> Result<Files, Error> {
        let unknown = || {
            let message = format!("jineng does not know where `{}` keeps its MCP servers", client.name);
            Error::invalid(message, "name the file with `--config FILE`")
        };
        let own = || client.mcp.as_ref().and_then(|path| locate(self.places(), path)).ok_or_else(unknown);
        let servers = file.map_or_else(own, absolute)?;
        let hooks = client.dialect().filter(|_| file.is_none()).and_then(|dialect| locate(self.places(), dialect.file));
        let hooks = hooks.filter(|hooks| *hooks != servers).map(|hooks| ConfigFile::read(&hooks));
        Ok(Files {
            servers: ConfigFile::read(&servers).map_err(unchanged)?,
            hooks: hooks.transpose().map_err(unchanged)?,
        })
    }

    /// The commands of the server and of the hook. A client starts them from any folder, so each path is absolute.
    fn commands(&self, client: &Client, launch: Launch<'_>) -> Result<(Vec<String>, Vec<String>), Error> {
        let Launch { program, options, .. } = launch;
        if options.database.as_ref().is_some_and(|url| url.starts_with("postgres") && url.contains("://")) {
            return Err(Error::invalid(
                "a PostgreSQL address may hold a password, so it is not written to a client's config",
                "set `database` in config.toml",
            ));
        }
        let text = |path: &Path| path.to_string_lossy().into_owned();
        let mut flags = Vec::from_iter(self.explicit_roots().iter().map(|root| ("--skills", text(root))));
        // Cursor starts a user's servers in the home folder.
        let of_cursor = (client.name == "cursor").then(|| "${workspaceFolder}".to_owned());
        let project = options.project.as_ref().map(|_| text(&self.places().current)).or(of_cursor);
        let mut of_server = Vec::from_iter(project.map(|project| ("--project", project)));
        if let Some(folder) = &options.workspace {
            of_server.push(("--workspace", text(&absolute(folder)?)));
        }
        flags.extend(options.database.as_ref().map(|_| ("--database", text(self.equipment().database.file()))));
        if let Some(model) = &options.embed {
            let is_folder = Path::new(model).is_dir();
            of_server.push(("--embed", if is_folder { text(&absolute(model.as_ref())?) } else { model.clone() }));
        }
        let command = |name: &str, own: Vec<(&str, String)>| {
            let start = [text(program), name.into(), "--client".into(), client.name.clone()];
            let flags = own.into_iter().chain(flags.clone()).flat_map(|(flag, value)| [flag.into(), value]);
            start.into_iter().chain(flags).collect()
        };
        Ok((command("mcp", of_server), command("hook", Vec::new())))
    }

    fn notes(&self, client: &Client, has_hook: bool, lost_hook: bool, environment: &Environment) -> Vec<String> {
        let name = &client.name;
        let mut notes = vec![format!("Restart {name} to use it.")];
        match name.as_str() {
            "codex" if has_hook => notes.push(trial::TRUST_IN_CODEX.into()),
            "gemini" => {
                notes.push("Gemini CLI starts the server only in a folder that you have told it to trust.".into())
            }
            _ => {}
        }
        if lost_hook && client.dialect().is_some() {
            notes.push(format!(
                "The hook, which names the skills for each prompt, needs `jineng connect {name}` without `--config`."
            ));
        }
        let names = Vec::from_iter(environment.named.iter().map(String::as_str)).join(", ");
        match Passing::of(name) {
            Passing::Never if !names.is_empty() => notes.push(format!(
                "{name} passes no variables on to a server. To use {names} there, add each with its value under `env` in that file."
            )),
            Passing::Listed | Passing::ByReference(_) => notes.push(format!(
                "{name} passes on only the variables that are named there, so connect again when your config or a skill needs another."
            )),
            _ => {}
        }
        if self.is_learning() {
            notes.push(
                "To route better, jineng stores the requests that lead to a skill or find none, in its own database and \
                 without secrets. `jineng learn --forget` deletes them, and `enabled = false` under [learn] in config.toml \
                 turns this off."
                    .into(),
            );
        }
        notes
    }
}

fn unchanged(error: Error) -> Error {
    Error::new(ErrorKind::Refused, error.error_code(), error.message(), "nothing was changed; mend the file first")
}
