//! The stable codes of errors. They are defined in the lowest crate so that every other crate can use them.

/// The exact cause of an error. In JSON and in messages a code is written in snake case, as in `unknown_skill`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, serde::Serialize, strum::Display, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum ErrorCode {
    // Requests
    /// The arguments are missing, malformed or out of range.
    InvalidArguments,
    /// A stated limit on time, size or count was reached.
    LimitExceeded,
    /// The work was stopped because it took too long.
    Timeout,
    /// The caller cancelled the work.
    Cancelled,
    /// There is no capacity for the request at the moment.
    Busy,
    /// The change clashes with something that already exists.
    Conflict,
    /// A file could not be read or written.
    Io,
    /// A skill or a transcript exists but cannot be opened.
    Unreadable,
    /// jineng itself failed, which is a bug.
    Crashed,

    // Skills and their files
    /// No skill has that name.
    UnknownSkill,
    /// The skill exists but could not be parsed.
    SkillBroken,
    /// The user has disabled the skill.
    SkillDisabled,
    /// Only the user may start the skill.
    NotModelInvocable,
    /// Only a model may start the skill.
    NotUserInvocable,
    /// The skill needs a program, variable or system that is missing here.
    Unavailable,
    /// A path that was given does not exist.
    NoSuchPath,
    /// The skill has no such file.
    NoSuchFile,
    /// The file is shorter than the requested range of lines.
    NoSuchLines,
    /// The file is private, too large or outside the skill.
    FileRefused,

    // Runs and tools
    /// The skill lacks a permission that it needs.
    PermissionDenied,
    /// The skill has no SKILL.rhai.
    NoScript,
    /// The script does not compile.
    ScriptInvalid,
    /// The script raised an error.
    ScriptFailed,
    /// A skill's packages could not be installed.
    SetupFailed,
    /// A program exited with a code other than zero.
    ExitCode,
    /// No tool has that name.
    UnknownTool,
    /// A tool could not do what was asked.
    ToolFailed,
    /// A test called a tool for which it has no mock.
    NotMocked,
    /// The process ended while the run was in progress.
    CutShort,
    /// A skill that a model wrote failed its checks or its trial run.
    DraftRejected,
    /// No run has that id.
    UnknownRun,
    /// No schedule has that id.
    UnknownSchedule,

    // Market data
    /// The data source does not know the symbol.
    UnknownSymbol,
    /// The symbol matches several assets.
    AmbiguousSymbol,
    /// The asset exists but has no price.
    NoPrice,

    // Packages
    /// The address of a source cannot be understood.
    SourceInvalid,
    /// A source could not be downloaded.
    FetchFailed,
    /// A download differs from the digest that was recorded for it.
    DigestMismatch,
    /// The archive is damaged or contains unsafe paths.
    PackageInvalid,
    /// The package exceeds a limit on size or number of files.
    PackageTooLarge,
    /// The source contains no skill.
    NoSkill,
    /// The destination already exists.
    AlreadyExists,
    /// A hub's index cannot be parsed.
    IndexInvalid,
    /// No hub is configured.
    NoHub,
    /// git is needed but is not installed.
    NoGit,
    /// There is no lock file.
    NoLock,
    /// The lock file cannot be parsed.
    LockInvalid,
    /// The lock file was written by a newer release.
    LockTooNew,
    /// There is no earlier version to roll back to.
    NoEarlierVersion,
    /// The upload has no such revision.
    UnknownRevision,

    // Settings and stored state
    /// The user has no home folder.
    NoHome,
    /// The config file cannot be parsed or has a wrong value.
    ConfigInvalid,
    /// The config file was written for a newer release.
    ConfigTooNew,
    /// The config file cannot be saved.
    ConfigUnwritable,
    /// The database cannot be opened or queried.
    DatabaseUnusable,
    /// The database was written by a newer release.
    DatabaseTooNew,
    /// Learning from requests is switched off.
    LearningOff,
    /// The client has no transcripts on this machine.
    NoTranscripts,

    // Models
    /// No model is configured.
    NoModel,
    /// The model's server failed or gave no answer.
    ModelFailed,
    /// The model keeps repeating one call.
    ModelStuck,
    /// The conversation no longer fits in the model's context window.
    ContextOverflow,

    // The server
    /// The token is missing, unknown or revoked.
    Unauthorized,
    /// The configured admin token is not acceptable.
    TokenInvalid,
    /// The token's scope does not cover the request.
    ScopeTooLow,
    /// No token has that name.
    UnknownToken,
    /// No agent has that name.
    UnknownAgent,
    /// The token has made too many requests.
    RateLimited,
    /// The `Host` header names another server.
    HostRefused,
    /// A web page from another origin sent the request.
    OriginRefused,
    /// The request body is too large.
    TooLarge,
    /// There is no such route.
    UnknownRoute,
    /// The route does not support the method.
    WrongMethod,
}

impl ErrorCode {
    /// Returns the code as it is written in JSON.
    pub fn as_str(self) -> &'static str {
        self.into()
    }
}
