//! Tracing lines of output back to the files that were read, whichever command printed them.

use std::collections::BTreeSet;

use jineng_documents::Document;
use rustc_hash::FxHashMap;

use crate::vfs::filesystem::Vfs;
use crate::vfs::path::join;

/// The largest file that is read again to explain the output, in bytes.
pub(super) const MAX_EXPLAINED: usize = 4 << 20;
/// What all the files that are read again may come to, in bytes.
const MAX_TOTAL: usize = 8 << 20;
/// With more files than this, only a line that names its file is traced.
const MAX_UNNAMED: usize = 200;
const MAX_PATH: usize = 1024;

/// A file, by its position in [`LineTracer::files`], and a line of it.
pub(super) type LineLocation = (usize, usize);

/// One line of output.
pub(super) struct TracedLine<'a> {
    /// The file name in front of it, as printed.
    pub name: Option<&'a str>,
    /// What follows that name.
    pub rest: &'a str,
    /// Where it comes from, if that is certain.
    pub place: Option<LineLocation>,
    /// Everywhere that it could come from.
    pub candidates: Vec<LineLocation>,
}

pub(super) struct SourceDocument<'a> {
    pub path: &'a str,
    pub document: Document,
    lines_by_text: FxHashMap<String, Vec<usize>>,
}

pub(super) struct LineTracer<'a> {
    pub files: Vec<SourceDocument<'a>>,
    vfs: &'a Vfs,
    paths: &'a BTreeSet<String>,
    by_name: FxHashMap<&'a str, Vec<&'a str>>,
    loaded: FxHashMap<&'a str, Option<usize>>,
    room: usize,
}

impl<'a> LineTracer<'a> {
    pub fn new(vfs: &'a Vfs, paths: &'a BTreeSet<String>) -> Self {
        let mut by_name = FxHashMap::<&str, Vec<&str>>::default();
        paths.iter().for_each(|path| by_name.entry(file_name(path)).or_default().push(path));
        Self { files: Vec::new(), vfs, paths, by_name, loaded: FxHashMap::default(), room: MAX_TOTAL }
    }

    pub fn trace<'t>(&mut self, lines: &[&'t str]) -> Vec<TracedLine<'t>> {
        let mut totals = FxHashMap::<&str, (usize, usize)>::default();
        lines.iter().for_each(|line| totals.entry(line).or_default().1 += 1);
        let mut previous: Option<LineLocation> = None;
        let trace = |line: &&'t str| {
            let mut traced = self.named(line).unwrap_or_else(|| self.unnamed(line));
            let (seen, total) = totals.entry(line).or_default();
            // Equal lines are told apart by following on from the line before, or by all of them being printed.
            let follows = previous.map(|(file, line)| (file, line + 1)).filter(|next| traced.candidates.contains(next));
            let in_turn = match &traced.candidates[..] {
                [only] => Some(*only),
                all if all.len() == *total && all.iter().all(|place| place.0 == all[0].0) => Some(all[*seen]),
                _ => None,
            };
            *seen += 1;
            traced.place = follows.or(in_turn);
            previous = traced.place;
            traced
        };
        let mut traced: Vec<_> = lines.iter().map(trace).collect();
        for at in (1..traced.len()).rev() {
            let leads_up = traced[at].place.map(|(file, line)| (file, line - 1));
            let before = &mut traced[at - 1];
            before.place = before.place.or(leads_up.filter(|place| before.candidates.contains(place)));
        }
        traced
    }

    /// A line such as grep prints for several files: `path:text`, `path:12:text` or `path-12-text`.
    fn named<'t>(&mut self, line: &'t str) -> Option<TracedLine<'t>> {
        let cuts = line.match_indices([':', '-']).map(|(at, _)| at).take_while(|&at| at < MAX_PATH);
        let (at, path) = cuts.into_iter().find_map(|at| Some((at, self.path_shown_as(&line[..at])?)))?;
        let file = self.load(path)?;
        let rest = &line[at + 1..];
        let candidates = self.candidates(file, rest);
        (!candidates.is_empty()).then_some(TracedLine { name: Some(&line[..at]), rest, place: None, candidates })
    }

    fn unnamed<'t>(&mut self, line: &'t str) -> TracedLine<'t> {
        let paths = self.paths.iter().filter(|_| self.paths.len() <= MAX_UNNAMED);
        let files: Vec<usize> = Vec::from_iter(paths).into_iter().filter_map(|path| self.load(path)).collect();
        let candidates = files.into_iter().flat_map(|file| self.candidates(file, line)).collect();
        TracedLine { name: None, rest: line, place: None, candidates }
    }

    /// The lines of a file that `text` could be, with or without a line number in front.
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

    /// The one file that was read whose path ends as `shown` does, or else the one it names from the start.
    fn path_shown_as(&self, shown: &str) -> Option<&'a str> {
        let namesakes = self.by_name.get(file_name(shown))?;
        let ending = join("/", shown);
        match namesakes.iter().filter(|path| path.ends_with(&ending)).collect::<Vec<_>>()[..] {
            [only] => Some(only),
            _ => namesakes.iter().copied().find(|path| *path == join(&self.vfs.start(), shown)),
        }
    }

    fn load(&mut self, path: &'a str) -> Option<usize> {
        if let Some(known) = self.loaded.get(path) {
            return *known;
        }
        let document = self.vfs.find(path).and_then(|file| self.vfs.read_document(&file, MAX_EXPLAINED.min(self.room)));
        let position = document.ok().map(|document| {
            self.room = self.room.saturating_sub(document.text.len());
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
