//! `read`, the third stage of disclosure: bundled files by line range, confined to the skill and its surroundings.

use std::fs::File;
use std::io;
use std::path::Path;
use std::str::FromStr;

use base64::Engine;
use jineng_library::{Bundle, BundleError, BundleListing, SkillEntry, Snapshot, without_dots};
use jineng_text::{ErrorCode, clip, counted, decode, tokens};
use serde::{Serialize, Serializer};

use crate::{Error, ErrorKind, Purpose, ReadSession, did_you_mean};

/// The largest file that can be read, in bytes. It is a little above the size of the largest package.
pub const MAX_FILE: u64 = 32 << 20;
/// The warning that goes with a list of files that reached its limit.
pub(super) const PARTIAL_LIST: &str =
    "[There are too many files to list or count them all. Read a smaller folder to list it.]";
const MAX_PATHS: usize = 100;

/// A range of lines, counted from 1, with both ends included. Parses from `10:20`, `10:`, `:20` or `10`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Lines {
    first: usize,
    last: usize,
}

impl Lines {
    /// The whole file.
    pub const ALL: Self = Self { first: 1, last: usize::MAX };

    /// Returns the lines from `first` to `last`, or to the end. Returns `None` if `first` is 0 or comes after `last`.
    pub fn new(first: usize, last: Option<usize>) -> Option<Self> {
        let last = last.unwrap_or(usize::MAX);
        (1..=last).contains(&first).then_some(Self { first, last })
    }
}

impl FromStr for Lines {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let (first, last) = text.split_once([':', '-', ',']).unwrap_or((text, text));
        let number =
            |text: &str, default| if text.trim().is_empty() { Some(default) } else { text.trim().parse().ok() };
        match number(first, 1).zip(number(last, usize::MAX)).and_then(|(first, last)| Self::new(first, Some(last))) {
            Some(lines) => Ok(lines),
            None => Err(Error::invalid(
                format!("`{}` is not a range of lines", clip(text, 40)),
                "write FIRST:LAST, counting from 1, as in `10:40` or `41:`",
            )),
        }
    }
}

/// The result of reading one path. A folder reads as the list of its files.
#[derive(Debug, Clone, Serialize, schemars::JsonSchema)]
#[non_exhaustive]
pub struct FileRead {
    /// The path, as it was asked for.
    pub path: String,
    /// The content, unless there is an `error`.
    #[serde(flatten)]
    pub content: Option<Content>,
    /// What the reader should know: what was cut and how to get it, or that the text is damaged.
    pub note: Option<String>,
    /// Why this path could not be read. The other paths are unaffected.
    pub error: Option<Error>,
}

/// A file's content.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, schemars::JsonSchema)]
#[serde(tag = "encoding", content = "content")]
#[non_exhaustive]
pub enum Content {
    /// Text, with `\n` line endings.
    #[serde(rename = "utf-8")]
    Text(String),
    /// The bytes of a file that is not text.
    #[serde(rename = "base64", serialize_with = "base64")]
    Bytes(Vec<u8>),
}

impl ReadSession {
    /// Reads files of a skill. The files share `budget` tokens. Without a budget, a model gets the configured
    /// number, and a user gets everything.
    pub fn read(
        &self,
        name: &str,
        paths: &[impl AsRef<str>],
        lines: Lines,
        budget: Option<usize>,
    ) -> Result<Vec<FileRead>, Error> {
        if !(1..=MAX_PATHS).contains(&paths.len()) {
            let message = format!("{} given", counted(paths.len(), "path"));
            return Err(Error::invalid(message, format!("give 1 to {MAX_PATHS}; the path `.` lists the files")));
        }
        let snapshot = self.snapshot();
        let entry = self.resolve(&snapshot, name, Purpose::UseFiles)?;
        let reader = FileReader {
            session: self,
            snapshot: &snapshot,
            bundle: self.bundle(&snapshot, &entry)?,
            entry: &entry,
            lines,
        };
        let mut left = budget.or(self.for_reader(None, Some(self.library.config().budget.read)));
        let mut reads: Vec<_> = paths.iter().map(|path| reader.read(path.as_ref())).collect();
        // The shortest file is cut first, so that the tokens that it does not need go to the longer ones.
        let mut texts: Vec<_> = reads.iter_mut().filter(|read| read.text().is_some()).collect();
        texts.sort_by_key(|read| std::cmp::Reverse(read.text().map(str::len)));
        let total: usize = texts.iter().filter_map(|read| read.text()).map(str::len).sum();
        while let Some((read, budget)) = texts.pop().zip(left.filter(|&budget| budget < total)) {
            left = Some(budget - reader.cut(read, budget / (texts.len() + 1)));
        }
        Ok(reads)
    }

    /// Returns the exact bytes of a bundled file.
    pub fn file(&self, name: &str, path: &str) -> Result<Vec<u8>, Error> {
        self.with_bundle(name, path, |bundle| bundle.read(Path::new(path), MAX_FILE))
    }

    /// Opens a bundled file and passes it to `read`.
    pub fn with_file<T>(&self, name: &str, path: &str, read: impl FnOnce(File) -> io::Result<T>) -> Result<T, Error> {
        self.with_bundle(name, path, |bundle| Ok(read(bundle.open_file(Path::new(path), MAX_FILE)?)?))
    }

    fn with_bundle<T>(
        &self,
        name: &str,
        path: &str,
        read: impl FnOnce(&Bundle) -> Result<T, BundleError>,
    ) -> Result<T, Error> {
        let snapshot = self.snapshot();
        let entry = self.resolve(&snapshot, name, Purpose::UseFiles)?;
        read(&self.bundle(&snapshot, &entry)?).map_err(|error| {
            let is_missing = matches!(error, BundleError::Missing);
            let code = if is_missing { ErrorCode::NoSuchFile } else { ErrorCode::FileRefused };
            Error::not_found(code, format!("`{}` {error}", clip(path, 200)), "see the skill's `files`")
        })
    }

    /// Returns the command or tool call with which this session's reader can read these lines.
    pub(crate) fn read_command(&self, skill: &str, path: &str, lines: &str) -> String {
        let call = serde_json::json!({"skill": skill, "paths": [path], "lines": lines});
        self.for_reader(format!("`jineng read {skill} {path:?} --lines {lines}`"), format!("read_skill_files {call}"))
    }
}

impl FileRead {
    /// Returns the content, if it is text.
    pub fn text(&self) -> Option<&str> {
        match &self.content {
            Some(Content::Text(text)) => Some(text),
            _ => None,
        }
    }
}

struct FileReader<'a> {
    session: &'a ReadSession,
    snapshot: &'a Snapshot,
    entry: &'a SkillEntry,
    bundle: Bundle,
    lines: Lines,
}

impl FileReader<'_> {
    fn read(&self, path: &str) -> FileRead {
        let mut read = FileRead { path: clip(path, 1024).into_owned(), content: None, note: None, error: None };
        read.error = self.fill(&mut read).err();
        read
    }

    fn fill(&self, read: &mut FileRead) -> Result<(), Error> {
        let bytes = self.bytes(&read.path).map_err(|error| self.explain(&read.path, &error))?;
        let Ok(decoded) = decode(&bytes) else {
            read.content = Some(Content::Bytes(bytes));
            return Ok(());
        };
        let Lines { first, last } = self.lines;
        let text: String = decoded.text.split_inclusive('\n').take(last).skip(first - 1).collect();
        if text.is_empty() && first > 1 {
            let message = format!("`{}` has only {}", read.path, counted(decoded.text.lines().count(), "line"));
            return Err(Error::new(ErrorKind::NotFound, ErrorCode::NoSuchLines, message, "ask for an earlier range"));
        }
        read.note = (decoded.damaged_line).map(|line| {
            format!("From line {line} this file is not UTF-8 (it may be GBK), so some of it shows as \u{FFFD}.")
        });
        read.content = Some(Content::Text(text));
        Ok(())
    }

    fn bytes(&self, path: &str) -> Result<Vec<u8>, BundleError> {
        // Instructions name files by `${CLAUDE_SKILL_DIR}`, so a path inside the skill may arrive absolute.
        let path = Path::new(path);
        let path = path.strip_prefix(&self.entry.folder).or_else(|_| path.strip_prefix(".")).unwrap_or(path);
        if path.as_os_str().eq_ignore_ascii_case("SKILL.md") {
            return self.entry.skill.peek(|text, _| text.into()).ok_or(BundleError::Missing);
        }
        let absolute = without_dots(&self.entry.folder.join(path));
        if absolute.starts_with(&self.entry.folder) {
            return file_or_listing(&self.bundle, path);
        }
        let (bundle, relative) = self.session.open_outside(self.snapshot, self.entry, &absolute)?;
        file_or_listing(&bundle, &relative)
    }

    fn explain(&self, path: &str, error: &BundleError) -> Error {
        let files = self.bundle.files();
        let (kind, code, hint) = match error {
            BundleError::Missing => {
                let ending_in = |end: &Path| files.iter().find(|file| Path::new(&file.path).ends_with(end));
                let same_name = ending_in(Path::new(path)).or_else(|| ending_in(Path::new(path).file_name()?.as_ref()));
                let near =
                    did_you_mean(same_name.map_or(path, |file| &file.path), files.iter().map(|file| &*file.path));
                (ErrorKind::NotFound, ErrorCode::NoSuchFile, near)
            }
            _ => (ErrorKind::Refused, ErrorCode::FileRefused, None),
        };
        let hint = hint.unwrap_or_else(|| "the path `.` lists the files that can be read".into());
        Error::new(kind, code, format!("`{path}` {error}"), hint)
    }

    /// Cuts a text to `budget` tokens, and adds a note on how to read the rest. Returns how many tokens it used.
    fn cut(&self, read: &mut FileRead, budget: usize) -> usize {
        let Some(Content::Text(text)) = &mut read.content else { return 0 };
        let kept = tokens::head(text, budget).len();
        if kept < text.len() {
            let first = self.lines.first;
            let last = first + text.lines().count() - 1;
            text.truncate(kept);
            let next = first + text.lines().count();
            let shown = match text.ends_with('\n') || text.is_empty() {
                true => format!("Cut to the token budget before line {next} of {last}."),
                false => format!("Line {first} alone is over the token budget; only its start is shown."),
            };
            let command = self.session.read_command(&self.entry.key, &read.path, &format!("{next}:{last}"));
            let rest = (next <= last).then(|| format!("Read on with {command}"));
            read.note = Some(read.note.take().into_iter().chain([shown]).chain(rest).collect::<Vec<_>>().join(" "));
        }
        tokens::count(text).min(budget)
    }
}

/// Returns the content of a file, or the list of the files in a folder.
fn file_or_listing(bundle: &Bundle, path: &Path) -> Result<Vec<u8>, BundleError> {
    match bundle.read(&Path::new(".").join(path), MAX_FILE) {
        Err(BundleError::NotAFile) => {
            let BundleListing { files, is_cut } = bundle.listing(path);
            let lines = files.iter().map(|file| format!("{} ({})\n", file.path, counted(file.size as usize, "byte")));
            let warning = is_cut.then(|| format!("{PARTIAL_LIST}\n"));
            let list: String = warning.into_iter().chain(lines).collect();
            if list.is_empty() { Err(BundleError::NotAFile) } else { Ok(list.into()) }
        }
        read => read,
    }
}

fn base64<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&base64::engine::general_purpose::STANDARD.encode(bytes))
}
