//! Reading a repository with the `git` program, through a temporary bare copy.
//!
//! Nothing is checked out, so no hook, filter or line-ending setting applies. On every system, the bytes and the
//! executable bits are exactly those of the commit.

use std::cell::RefCell;
use std::io::{self, BufRead, BufReader, IsTerminal, Read, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::rc::Rc;

use jineng_text::ErrorCode;

use crate::address::without_credentials;
use crate::error::Error;
use crate::failpoint;
use crate::limits::{MAX_BYTES, too_large};
use crate::progress::ProgressCallback;
use crate::scratch::ScratchFolder;
use crate::token::GitTokens;

/// These variables are removed from git's environment. If a git hook started jineng, they would point git at the
/// repository of that hook.
const REMOVED_VARIABLES: &str = "GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE GIT_OBJECT_DIRECTORY GIT_ALTERNATE_OBJECT_DIRECTORIES \
    GIT_COMMON_DIR GIT_NAMESPACE GIT_SHALLOW_FILE GIT_QUARANTINE_PATH";

pub(crate) struct Repository {
    url: String,
    reader: RefCell<Option<(Child, BufReader<ChildStdout>)>>,
    tokens: GitTokens,
    folder: ScratchFolder,
}

/// One entry of a commit.
pub(crate) enum GitEntry {
    /// A file, whose content [`Repository::blob`] reads.
    Blob { id: String, executable: bool },
    /// A symbolic link, with its target.
    Link(String),
    /// A commit of another repository.
    Submodule,
}

impl Repository {
    /// Creates an empty bare repository in a temporary folder. Nothing is fetched yet.
    pub fn new(url: &str) -> Result<Rc<Self>, Error> {
        Self::with_tokens(url, GitTokens::from_environment())
    }

    fn with_tokens(url: &str, tokens: GitTokens) -> Result<Rc<Self>, Error> {
        let folder = ScratchFolder::new().map_err(Error::io(&std::env::temp_dir()))?;
        let repository = Self { url: checked_argument(url)?.into(), reader: RefCell::default(), tokens, folder };
        repository.run(&["init", "--quiet", "--bare", "--template=", "."], &|_| {})?;
        Ok(repository.into())
    }

    /// Fetches a ref, or the default branch, and returns the id of its commit.
    pub fn fetch(
        &self,
        reference: Option<&str>,
        with_history: bool,
        progress: ProgressCallback<'_>,
    ) -> Result<String, Error> {
        let wanted = checked_argument(reference.unwrap_or("HEAD"))?;
        if wanted.contains([':', '*', '^', '~', ' ']) || wanted.starts_with('+') {
            return Err(Error::new(
                ErrorCode::SourceInvalid,
                format!("`{wanted}` is not a valid branch, tag or commit"),
                "correct the part after `#`",
            ));
        }
        failpoint::step("fetch from the repository").map_err(Error::io(self.folder.path()))?;
        let fetch = |depth: &str, refs: &[&str]| {
            self.run(&[&["fetch", "--progress", "--no-tags", depth, "--", &self.url], refs].concat(), progress)
        };
        let is_commit = wanted.len() >= 7 && wanted.bytes().all(|byte| byte.is_ascii_hexdigit());
        // Some servers cannot serve a shallow copy, or a commit by its id. A full fetch is the fallback.
        let name = match fetch(if with_history { "--force" } else { "--depth=1" }, &[wanted]) {
            Err(_) if is_commit => {
                fetch("--force", &["refs/heads/*:refs/heads/*", "refs/tags/*:refs/tags/*"]).map(|_| wanted)
            }
            Err(error) if error.message.contains("shallow") => fetch("--force", &[wanted]).map(|_| "FETCH_HEAD"),
            fetched => fetched.map(|_| "FETCH_HEAD"),
        }?;
        let missing = |_| {
            Error::new(
                ErrorCode::FetchFailed,
                format!("{} has no commit `{wanted}`", without_credentials(&self.url)),
                "its history may have been rewritten",
            )
        };
        Ok(self.text(&["rev-parse", "--verify", &format!("{name}^{{commit}}")]).map_err(missing)?.trim().into())
    }

    /// Splits a path from the URL of a code hosting site, such as `feature/x/skills/a`, into the ref and the folder.
    pub fn split_ref<'a>(&self, path: &'a str) -> Result<(&'a str, &'a str), Error> {
        let listed = self.text(&["ls-remote", "--heads", "--tags", "--", &self.url])?;
        let names = listed.lines().filter_map(|line| line.splitn(3, '/').nth(2));
        let longest = names.filter(|name| format!("{path}/").starts_with(&format!("{name}/"))).map(str::len).max();
        let (reference, folder) = path.split_at(longest.or(path.find('/')).unwrap_or(path.len()));
        Ok((reference, folder.trim_start_matches('/')))
    }

    /// Returns the commits that changed `folder`, newest first.
    pub fn history(&self, commit: &str, folder: &str, limit: usize) -> Result<Vec<String>, Error> {
        let log = self.text(&[
            "rev-list",
            &format!("--max-count={limit}"),
            commit,
            "--",
            if folder.is_empty() { "." } else { folder },
        ])?;
        Ok(log.lines().map(Into::into).collect())
    }

    /// Returns the repository's name, which is the last part of its URL without `.git`.
    pub fn name(&self) -> &str {
        self.url.trim_end_matches('/').trim_end_matches(".git").rsplit(['/', ':']).next().unwrap_or_default()
    }

    /// Returns the entries of a commit, each with its path.
    pub fn entries(&self, commit: &str) -> Result<Vec<(String, GitEntry)>, Error> {
        let mut entries = Vec::new();
        for line in self.text(&["ls-tree", "-r", "-z", commit])?.split('\0') {
            let Some((metadata, path)) = line.split_once('\t') else { continue };
            let entry = match metadata.split(' ').collect::<Vec<_>>()[..] {
                ["120000", _, id] => GitEntry::Link(String::from_utf8_lossy(&self.blob(id, path)?).into()),
                [mode, "blob", id] => GitEntry::Blob { id: id.into(), executable: mode == "100755" },
                _ => GitEntry::Submodule,
            };
            entries.push((path.to_owned(), entry));
        }
        Ok(entries)
    }

    /// Reads the content of a file by its object id. `path` is used only in error messages.
    pub fn blob(&self, id: &str, path: &str) -> Result<Vec<u8>, Error> {
        let mut reader = self.reader.borrow_mut();
        let mut read = || -> io::Result<Option<Vec<u8>>> {
            let ended = || io::Error::other("git ended early");
            let (child, output) = match &mut *reader {
                Some(running) => running,
                none => {
                    let mut child =
                        self.command(&["cat-file", "--batch"]).stdin(Stdio::piped()).stderr(Stdio::null()).spawn()?;
                    let output = BufReader::new(child.stdout.take().ok_or_else(ended)?);
                    none.insert((child, output))
                }
            };
            writeln!(child.stdin.as_mut().ok_or_else(ended)?, "{id}")?;
            let mut header = String::new();
            output.read_line(&mut header)?;
            let size: u64 =
                header.trim_end().rsplit(' ').next().and_then(|size| size.parse().ok()).ok_or_else(ended)?;
            if size > MAX_BYTES {
                return Ok(None);
            }
            let mut bytes = vec![0; size as usize + 1];
            output.read_exact(&mut bytes)?;
            bytes.pop();
            Ok(Some(bytes))
        };
        let read = read().map_err(Error::io(path.as_ref())).and_then(|bytes| bytes.ok_or_else(|| too_large(path)));
        read.inspect_err(|_| stop(reader.take()))
    }

    fn text(&self, arguments: &[&str]) -> Result<String, Error> {
        self.run(arguments, &|_| {}).map(|output| String::from_utf8_lossy(&output).into_owned())
    }

    /// Runs git and returns its output. If git used a token from the environment and failed, it runs again with the
    /// user's own credentials.
    fn run(&self, arguments: &[&str], progress: ProgressCallback<'_>) -> Result<Vec<u8>, Error> {
        let mut command = self.command(&[]);
        self.tokens.add_helpers(&mut command);
        let outcome = self.run_to_end(command.args(arguments), progress);
        match (outcome, GitTokens::was_given(self.folder.path())) {
            (Err(refusal), true) => self.run_to_end(&mut self.command(arguments), progress).map_err(|_| refusal),
            (outcome, _) => outcome,
        }
    }

    fn run_to_end(&self, command: &mut Command, progress: ProgressCallback<'_>) -> Result<Vec<u8>, Error> {
        let no_git = |error: io::Error| {
            Error::new(
                ErrorCode::NoGit,
                format!("git cannot be started: {error}"),
                "install git, or add an archive instead",
            )
        };
        let mut child = command.stdin(Stdio::null()).stderr(Stdio::piped()).spawn().map_err(no_git)?;
        let errors = child.stderr.take().map(BufReader::new);
        let mut error_text = String::new();
        let ended = std::thread::scope(|scope| {
            let waiting = scope.spawn(|| child.wait_with_output());
            for piece in errors.into_iter().flat_map(|errors| errors.split(b'\r')).map_while(Result::ok) {
                let piece = String::from_utf8_lossy(&piece).replace(&self.url, &without_credentials(&self.url));
                piece.lines().next_back().into_iter().for_each(progress);
                error_text.extend(
                    piece
                        .lines()
                        .filter(|line| !line.contains("objects") && !line.contains("deltas"))
                        .flat_map(|line| [line, " "]),
                );
            }
            waiting.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)).map_err(no_git)
        })?;
        if ended.status.success() {
            return Ok(ended.stdout);
        }
        let hint = match self.url.starts_with("file://") {
            true => "check the folder and the ref",
            false => "check the address and the ref; a private repository needs git's own credentials, or GITHUB_TOKEN",
        };
        Err(Error::new(
            ErrorCode::FetchFailed,
            format!("git cannot fetch {}: {error_text}", without_credentials(&self.url)),
            hint,
        ))
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new("git");
        REMOVED_VARIABLES.split_whitespace().for_each(|name| _ = command.env_remove(name));
        command.current_dir(self.folder.path()).env("GIT_DIR", self.folder.path()).stdout(Stdio::piped());
        command
            .env("GIT_ALLOW_PROTOCOL", "https:http:ssh:git:file")
            .env("GIT_LITERAL_PATHSPECS", "1")
            .env("LC_ALL", "C");
        if !io::stdin().is_terminal() {
            command.env("GIT_TERMINAL_PROMPT", "0");
        }
        command.args([
            "-c",
            "http.lowSpeedLimit=100",
            "-c",
            "http.lowSpeedTime=60",
            "-c",
            "gc.auto=0",
            "-c",
            "maintenance.auto=false",
        ]);
        command.args(arguments);
        command
    }
}

impl Drop for Repository {
    fn drop(&mut self) {
        stop(self.reader.take());
    }
}

fn stop(reader: Option<(Child, BufReader<ChildStdout>)>) {
    if let Some((mut child, _)) = reader {
        let _ = child.kill().and_then(|()| child.wait());
    }
}

/// Refuses a value that git could read as an option. The check is here, and not where sources are parsed, because
/// values also come from lock files, which anyone can write.
fn checked_argument(word: &str) -> Result<&str, Error> {
    if word.is_empty() || word.starts_with('-') || word.contains(char::is_control) {
        return Err(Error::new(
            ErrorCode::SourceInvalid,
            format!("`{word}` could be read as an option of git"),
            "name a repository and a ref",
        ));
    }
    Ok(word)
}

#[cfg(test)]
#[allow(clippy::unwrap_used)]
mod tests {
    use tiny_http::{Header, Response, Server};

    use super::*;

    /// Reads a private repository with the token `secret`, as a user who has `credential.helper=store`. Returns what
    /// the store holds afterwards, with `HOST` for the server's address.
    fn stored_after_reading(accepted: &'static str, stored: &str) -> String {
        let server = Server::http("127.0.0.1:0").unwrap();
        let host = server.server_addr().to_string();
        std::thread::spawn(move || {
            for request in server.incoming_requests() {
                let challenge = Header::from_bytes("WWW-Authenticate", "Basic realm=\"git\"").unwrap();
                let response = match request.headers().iter().any(|header| header.value == accepted) {
                    false => Response::from_string("").with_status_code(401).with_header(challenge),
                    true if request.url().ends_with("HEAD") => Response::from_string("ref: refs/heads/a/b\n"),
                    true => Response::from_string(format!("{}\trefs/heads/a/b\n", "1".repeat(40))),
                };
                let _ = request.respond(response);
            }
        });
        let tokens = GitTokens(vec![(format!("http://{host}"), "secret".into())]);
        let repository = Repository::with_tokens(&format!("http://{host}/private.git"), tokens).unwrap();
        let store = repository.folder.path().join("stored");
        std::fs::write(&store, stored.replace("HOST", &host)).unwrap();
        // The empty values disable the credential helpers and the proxy of the user who runs the test.
        let helper = r#"store --file \"$GIT_DIR/stored\""#;
        let config = format!("[credential]\nhelper =\nhelper = {helper}\n[http]\nproxy =\n");
        std::fs::write(repository.folder.path().join("config"), config).unwrap();
        assert_eq!(repository.split_ref("a/b/kiln"), Ok(("a/b", "kiln")));
        std::fs::read_to_string(store).unwrap().replace("%3a", ":").replace(&host, "HOST")
    }

    #[test]
    fn a_token_opens_a_repository_and_is_not_saved_by_the_users_helper() {
        // This is `oauth2:secret` in Base64.
        assert_eq!(stored_after_reading("Basic b2F1dGgyOnNlY3JldA==", ""), "");
    }

    #[test]
    fn the_users_own_credentials_are_tried_and_kept_when_a_token_is_refused() {
        // This is `ann:own` in Base64.
        assert_eq!(stored_after_reading("Basic YW5uOm93bg==", "http://ann:own@HOST\n"), "http://ann:own@HOST\n");
    }
}
