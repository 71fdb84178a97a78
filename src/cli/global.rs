//! The options that every command takes, and opening the runtime with them.

use std::path::{Path, PathBuf};

use clap::builder::TypedValueParser;
use clap::{Args, ColorChoice, ValueEnum};
use jineng_core::{Error, LibraryOptions};
use jineng_execution::RunSession;
use jineng_library::Caller;
use jineng_runtime::Runtime;

use super::output::Spinner;

#[derive(Args)]
#[command(next_help_heading = "Global options")]
pub struct Global {
    // This flag is declared in `grammar`, and filled in after parsing.
    #[arg(skip)]
    pub skills: Vec<PathBuf>,
    /// Print one JSON value instead of text
    #[arg(long, global = true)]
    pub json: bool,
    /// Take the project's skills and the workspace from this folder instead of the current one
    #[arg(long, global = true, value_name = "DIR", value_parser = clap::builder::OsStringValueParser::new().map(PathBuf::from))]
    project: Option<PathBuf>,
    /// The folder that `fs.read` and `fs.write` give access to [default: the current one]
    #[arg(long, global = true, value_name = "DIR")]
    pub workspace: Option<PathBuf>,
    /// Keep state in this SQLite file or postgres:// database [default: $JINENG_DATABASE, else jineng.db in $JINENG_HOME]
    #[arg(long, global = true, value_name = "URL")]
    database: Option<String>,
    /// Also search by meaning: a model on Hugging Face, a folder, URL#MODEL for an endpoint, or none
    #[arg(long, global = true, value_name = "MODEL")]
    embed: Option<String>,
    /// When to use colour
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto")]
    pub color: ColorChoice,
}

impl Global {
    pub fn options(&self) -> LibraryOptions {
        LibraryOptions {
            skills: self.skills.clone(),
            project: self.project.clone(),
            workspace: self.workspace.clone(),
            database: self.database.clone(),
            embed: self.embed.clone(),
            built_in: crate::built_in::built_in(),
            ..LibraryOptions::default()
        }
    }

    pub fn runtime(&self) -> Result<&'static Runtime, Error> {
        open_for_good(self.options())
    }

    /// Opens the runtime for a command that needs only the settings, and should not wait for a large library.
    pub fn runtime_without_skills(&self) -> Result<Runtime, Error> {
        Runtime::open(LibraryOptions { skip_skills: true, ..self.options() })
    }

    /// Opens the runtime for a command that may be about an uploaded skill, an agent or a token.
    pub fn runtime_with_uploads(&self) -> Result<Runtime, Error> {
        Runtime::open_with_uploads(self.options())
    }

    /// Returns a sentence for each of these skills whose scripts lack packages. It is only advice, so a config that cannot be
    /// read gives none.
    pub fn missing_packages(&self, skills: &[std::sync::Arc<jineng_library::SkillEntry>]) -> Vec<String> {
        let runtime = skills.iter().any(|entry| entry.has_files).then(|| self.runtime_without_skills().ok()).flatten();
        runtime
            .iter()
            .flat_map(|runtime| runtime.executor.missing_packages(skills.iter().map(|entry| &**entry)))
            .collect()
    }

    /// Returns the folder of a skill that is given by its folder or its name.
    pub fn locate(&self, path: &Path) -> Result<PathBuf, Error> {
        Ok(jineng_core::locate(&[path.into()], self.options())?.remove(0))
    }

    pub fn session(&self, role: Role) -> Result<RunSession, Error> {
        Ok(RunSession::new(&self.runtime()?.executor, role.into()))
    }

    /// Starts a session that is only for searching. A short command cannot leave the embeddings to a background thread, so
    /// this waits for them.
    pub fn searching_session(&self, role: Role) -> Result<RunSession, Error> {
        let runtime = open_for_good(LibraryOptions { only_searches: true, ..self.options() })?;
        let spinner = Spinner::new();
        runtime.library.wait_for_embeddings(&|text| spinner.show(text));
        Ok(RunSession::new(&runtime.executor, role.into()))
    }
}

/// Opens a runtime that is never dropped, because freeing a large library would only delay the end of the process.
fn open_for_good(options: LibraryOptions) -> Result<&'static Runtime, Error> {
    Ok(Box::leak(Box::new(Runtime::open(options)?)))
}

/// Starts a session of the user, with which a command looks up the names of skills.
pub fn user_session(runtime: &Runtime) -> RunSession {
    RunSession::new(&runtime.executor, Caller::User)
}

/// The values of `--as`, which say whether a command sees the skills as a user or as a model.
#[derive(Clone, Copy, ValueEnum)]
pub enum Role {
    User,
    Model,
}

impl From<Role> for Caller {
    fn from(role: Role) -> Self {
        match role {
            Role::User => Self::User,
            Role::Model => Self::Model,
        }
    }
}
