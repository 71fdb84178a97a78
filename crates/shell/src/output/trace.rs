//! Traces lines of output back to the files that were read. It compares text, so it works for any command.

use std::collections::BTreeSet;

use jineng_documents::Document;
use rustc_hash::FxHashMap;

use crate::vfs::document::LoadedDocument;
use crate::vfs::filesystem::Vfs;
use crate::vfs::path::join;

/// The largest file that is read again to explain the output, in bytes.
pub(super) const MAX_REREAD_BYTES: usize = 4 << 20;
/// The largest total size of the files that are read again.
const MAX_TOTAL_BYTES: usize = 8 << 20;
/// If more files than this were read, only lines that start with a file name are traced.
const MAX_SEARCHED_FILES: usize = 200;
/// The longest file name that is recognised at the start of a line, in bytes.
const MAX_PATH: usize = 1024;

/// The index of a file in [`LineTracer::files`], and a line number in that file.
pub(super) type LineLocation = (usize, usize);

/// One line of output, and where it came from.
pub(super) struct TracedLine<'a> {
    /// The file name at the start of the line, as it was printed.
    pub name: Option<&'a str>,
    /// The line without that file name.
    pub rest: &'a str,
    /// The line's origin, if it is certain.
    pub location: Option<LineLocation>,
    /// Every line of a file that this line could be.
    pub candidates: Vec<LineLocation>,
}

/// A file that the command line read, with an index from the text of a line to its line numbers.
pub(super) struct SourceDocument<'a> {
    pub path: &'a str,
    pub document: Document,
    lines_by_text: FxHashMap<String, Vec<usize>>,
}

/// Finds the origin of output lines. It loads each file when the file is first needed.
pub(super) struct LineTracer<'a> {
    pub files: Vec<SourceDocument<'a>>,
    vfs: &'a Vfs,
    paths: &'a BTreeSet<String>,
    by_name: FxHashMap<&'a str, Vec<&'a str>>,
    loaded: FxHashMap<&'a str, Option<usize>>,
    bytes_left: usize,
}

impl<'a> LineTracer<'a> {
    pub fn new(vfs: &'a Vfs, paths: &'a BTreeSet<String>) -> Self {
        let mut by_name = FxHashMap::<&str, Vec<&str>>::default();
        paths.iter().for_each(|path| by_name.entry(file_name(path)).or_default().push(path));
        Self { files: Vec::new(), vfs, paths, by_name, loaded: FxHashMap::default(), bytes_left: MAX_TOTAL_BYTES }
    }

    pub fn trace<'t>(&mut self, lines: &[&'t str]) -> Vec<TracedLine<'t>> {
        let mut totals = FxHashMap::<&str, (usize, usize)>::default();
        lines.iter().for_each(|line| totals.entry(line).or_default().1 += 1);
        let mut previous: Option<LineLocation> = None;
        let trace = |line: &&'t str| {
            let mut traced = self.trace_with_name(line).unwrap_or_else(|| self.trace_without_name(line));
            let (seen, total) = totals.entry(line).or_default();
            // If several lines of a file have this text, there are two ways to choose. One of them may directly follow
            // the previous line of output. Or all of them were printed, and then they are taken in order.
            let follows = previous.map(|(file, line)| (file, line + 1)).filter(|next| traced.candidates.contains(next));
            let by_order = match &traced.candidates[..] {
                [only] => Some(*only),
                all if all.len() == *total && all.iter().all(|location| location.0 == all[0].0) => Some(all[*seen]),
                _ => None,
            };
            *seen += 1;
            traced.location = follows.or(by_order);
            previous = traced.location;
            traced
        };
        let mut traced: Vec<_> = lines.iter().map(trace).collect();
        // A line that is still ambiguous may be directly above the origin of the next line of output.
        for at in (1..traced.len()).rev() {
            let line_above = traced[at].location.map(|(file, line)| (file, line - 1));
            let before = &mut traced[at - 1];
            before.location = before.location.or(line_above.filter(|location| before.candidates.contains(location)));
        }
        traced
    }

    /// Traces a line in the form that grep prints for several files: `path:text`, `path:12:text` or `path-12-text`.
    fn trace_with_name<'t>(&mut self, line: &'t str) -> Option<TracedLine<'t>> {
        let separators = line.match_indices([':', '-']).map(|(at, _)| at).take_while(|&at| at < MAX_PATH);
        let (at, path) = separators.into_iter().find_map(|at| Some((at, self.resolve_printed_path(&line[..at])?)))?;
        let file = self.load(path)?;
        let rest = &line[at + 1..];
        let candidates = self.candidates(file, rest);
        (!candidates.is_empty()).then_some(TracedLine { name: Some(&line[..at]), rest, location: None, candidates })
    }

    fn trace_without_name<'t>(&mut self, line: &'t str) -> TracedLine<'t> {
        let paths = self.paths.iter().filter(|_| self.paths.len() <= MAX_SEARCHED_FILES);
        let files: Vec<usize> = Vec::from_iter(paths).into_iter().filter_map(|path| self.load(path)).collect();
        let candidates = files.into_iter().flat_map(|file| self.candidates(file, line)).collect();
        TracedLine { name: None, rest: line, location: None, candidates }
    }

    /// Returns the lines of a file that `text` could be. `text` may start with a line number.
    fn candidates(&self, file: usize, text: &str) -> Vec<LineLocation> {
        let lines = |text: &str| self.files[file].lines_by_text.get(text).map_or(&[][..], Vec::as_slice);
        let numbered = text
            .split_once([':', '-', '\t'])
            .and_then(|(number, text)| Some((number.trim_start().parse().ok()?, text)));
        match numbered {
            Some((number, text)) if lines(text).binary_search(&number).is_ok() => vec![(file, number)],
            _ => lines(text).iter().map(|&line| (file, line)).collect(),
        }
    }

    /// Returns the file that a printed path refers to. If exactly one file that was read has a path that ends with
    /// `shown`, it is that file. Otherwise `shown` is resolved from the shell's start folder.
    fn resolve_printed_path(&self, shown: &str) -> Option<&'a str> {
        let same_name = self.by_name.get(file_name(shown))?;
        let ending = join("/", shown);
        match same_name.iter().filter(|path| path.ends_with(&ending)).collect::<Vec<_>>()[..] {
            [only] => Some(only),
            _ => same_name.iter().copied().find(|path| *path == join(&self.vfs.start_folder(), shown)),
        }
    }

    /// Returns the index of a file in `files`, or `None` if the file cannot be read within the limits.
    fn load(&mut self, path: &'a str) -> Option<usize> {
        if let Some(known) = self.loaded.get(path) {
            return *known;
        }
        let document =
            self.vfs.find(path).and_then(|file| self.vfs.load_document(&file, MAX_REREAD_BYTES.min(self.bytes_left)));
        let position = document.ok().map(|LoadedDocument { document, .. }| {
            self.bytes_left = self.bytes_left.saturating_sub(document.text.len());
            let mut lines_by_text = FxHashMap::<String, Vec<usize>>::default();
            document
                .text
                .lines()
                .zip(1..)
                .for_each(|(text, line)| lines_by_text.entry(text.into()).or_default().push(line));
            self.files.push(SourceDocument { path, document, lines_by_text });
            self.files.len() - 1
        });
        *self.loaded.entry(path).or_insert(position)
    }
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}
