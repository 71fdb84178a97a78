//! The `search` command, which finds the sections that best match some words.
//!
//! `crate::index` finds and scores the matches. `snippet` picks the lines to show of each, and `selection` picks the
//! matches to show, so that they differ from each other.

mod selection;
mod snippet;

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::sync::Arc;

use jineng_route::sought_terms;
use jineng_text::{clip, counted};
use rustc_hash::FxHashSet;

use self::selection::{SearchHit, select};
use crate::index::meaning::{self, Closeness};
use crate::index::rank::{PassageRanking, rank};
use crate::index::update::{PassageIndex, update};
use crate::invocation::call::CommandCall;
use crate::invocation::error::{CommandError, CommandResult};
use crate::vfs::node::VfsNode;

/// The share of the remaining time that may go to indexing new files, and then to embedding their passages.
const INDEXING_SHARE: f32 = 0.8;
const EMBEDDING_SHARE: f32 = 0.6;
/// After this share of the remaining time, the search goes on without the files that are still being indexed.
const WAITING_SHARE: f32 = 0.88;
/// How often a search is started, if another process removes a part of the index or a part is damaged.
const ATTEMPTS: usize = 3;
/// The most files that are named as having the same text as a result.
const MAX_NAMED: usize = 3;
/// The most characters of a request that are searched for.
const MAX_REQUEST: usize = 2_000;

/// Rank the sections of documents by words, in English or Chinese: search WORDS... [PATH]...
///
/// Each result gives its file, lines, headings, and page or clause. Sections that say the same are shown once, and the
/// last line says how many more match.
#[derive(clap::Parser)]
struct SearchOptions {
    /// How many sections to show
    #[arg(short = 'n', long, default_value_t = 5)]
    limit: usize,
    /// Words, then any files or folders to search in. Write a folder with a slash, as in docs/
    #[arg(required = true)]
    words: Vec<String>,
}

struct SearchOutcome {
    index: Arc<PassageIndex>,
    ranking: PassageRanking,
    hits: Vec<SearchHit>,
}

pub(super) fn run(call: &mut CommandCall) -> CommandResult {
    let SearchOptions { limit, words } = call.parse_options(None)?;
    let is_path = |word: &&String| word.contains(['/', '.']) && call.find(word).is_ok();
    let (words, paths) = words.split_at(words.len() - words[1..].iter().rev().take_while(is_path).count());
    let request = words.join(" ");
    if request.chars().nth(MAX_REQUEST).is_some() {
        let message = format!("the request is longer than {MAX_REQUEST} characters; search for its key words");
        return Err(CommandError::Limit(message));
    }
    let files = call.files_below(paths)?;
    let nodes: Vec<&VfsNode> = files.iter().map(|(_, file)| file).collect();
    let folders = call.folders_among(paths);
    let mut outcome = search(call, &nodes, &folders, &request, limit);
    for _ in 1..ATTEMPTS {
        outcome = outcome.or_else(|_| search(call, &nodes, &folders, &request, limit));
    }
    let SearchOutcome { index, ranking, hits } = outcome?;
    let name = |file: u32| files[file as usize].0.as_str();
    for hit in &hits {
        call.vfs().journal.record().consulted.insert(files[hit.found.file as usize].1.path.clone());
        print_hit(hit, &name, &mut call.out)?;
    }
    print_remainder(&ranking, &hits, limit, &mut call.out)?;
    report_gaps(call, &index);
    if hits.is_empty() && limit > 0 {
        call.print_error("no section contains these words; try the words that the documents would use, or `outline`");
    } else if let Some(absent) = absent_words(&request, &ranking) {
        call.print_error(&format!("no section contains {absent}"));
    }
    if let Some(&first) = index.pending.first() {
        return Err(CommandError::Limit(format!(
            "{} of {} are not indexed yet and were not searched, such as {}; search again to continue, or use a longer `--timeout`",
            index.pending.len(),
            counted(files.len(), "file"),
            files[first].0
        )));
    }
    Ok(i32::from(ranking.matches.is_empty()))
}

fn search(
    call: &CommandCall,
    files: &[&VfsNode],
    folders: &[String],
    request: &str,
    limit: usize,
) -> io::Result<SearchOutcome> {
    let index = Arc::new(update(
        call.resources(),
        files,
        folders,
        call.deadline(INDEXING_SHARE),
        call.deadline(WAITING_SHARE),
    )?);
    let closeness = closeness(call, &index, request);
    let mut ranking = rank(&index, sought_terms(request), closeness.as_ref())?;
    let hits = select(&index, &mut ranking, limit)?;
    Ok(SearchOutcome { index, ranking, hits })
}

/// Compares the passages with the request by meaning, if there is a model. Any shortfall is noted in the journal.
fn closeness(call: &CommandCall, index: &Arc<PassageIndex>, request: &str) -> Option<Closeness> {
    let resources = call.resources();
    let (embedder, folder) =
        resources.embedder.as_ref().zip(resources.index_folder.clone()).filter(|_| index.pending.is_empty())?;
    let note = |text: String| call.vfs().journal.add_note(text);
    let closeness = meaning::compare(embedder, index, request, folder, call.deadline(EMBEDDING_SHARE))
        .inspect_err(|cause| note(format!("this search went by words alone, because {cause}")))
        .ok()?;
    if closeness.embedded < closeness.total {
        note(format!(
            "this search went by meaning in only {} of {}; each search embeds more, and one with a long `--timeout` embeds all",
            closeness.embedded,
            counted(closeness.total, "section")
        ));
    }
    Some(closeness)
}

fn print_hit<'a>(hit: &SearchHit, name: &dyn Fn(u32) -> &'a str, out: &mut impl Write) -> io::Result<()> {
    let last_line = hit.first_line as usize + hit.passage.text.lines().count().max(1) - 1;
    let mut line =
        format!("{}:{}-{last_line} {}", name(hit.found.file), hit.first_line, clip(&hit.passage.heading, 200));
    for remark in [hit.passage.citation.as_str(), if hit.is_by_meaning { "close in meaning" } else { "" }] {
        if !remark.is_empty() {
            line = format!("{} [{remark}]", line.trim_end());
        }
    }
    writeln!(out, "{}", line.trim_end())?;
    hit.lines.iter().try_for_each(|line| writeln!(out, "  {line}"))?;
    let other_files = |files: &[u32]| BTreeSet::from_iter(files.iter().copied().filter(|&file| file != hit.found.file));
    let list = |files: &BTreeSet<u32>| {
        let named = files.iter().take(MAX_NAMED).map(|&file| name(file));
        Vec::from_iter(named.chain((files.len() > MAX_NAMED).then_some("…"))).join(", ")
    };
    let (same, differing) = (other_files(&hit.same), other_files(&hit.differing));
    if !same.is_empty() {
        let caveat = if differing.is_empty() {
            String::new()
        } else {
            format!("; the rest of the section differs in {}", list(&differing))
        };
        writeln!(out, "  (the same lines are in {}: {}{caveat})", counted(same.len(), "more file"), list(&same))?;
    }
    Ok(())
}

/// Says how many matching sections were neither shown nor the same as one that was.
fn print_remainder(ranking: &PassageRanking, hits: &[SearchHit], limit: usize, out: &mut impl Write) -> io::Result<()> {
    let more = ranking.matches.len() - hits.iter().map(|hit| 1 + hit.same.len()).sum::<usize>();
    match (more, ranking.weak) {
        (0, 0) => return Ok(()),
        (0, weak) => return writeln!(out, "[Left out: {}. Search for fewer words.]", counted(weak, "weaker result")),
        _ => {}
    }
    let files: FxHashSet<u32> = ranking.matches.iter().map(|found| found.file).collect();
    writeln!(
        out,
        "[{more} more {}, of {} in {}. Add -n {}, or narrow the words or the path.]",
        if more == 1 { "section matches" } else { "sections match" },
        ranking.matches.len(),
        counted(files.len(), "file"),
        (limit + more).min(limit.max(5) * 4),
    )
}

/// Names the files that were not searched, or were searched only in part.
fn report_gaps(call: &CommandCall, index: &PassageIndex) {
    for selected in &index.shards {
        for (file, _) in selected.shard.summary.files.iter().zip(&selected.files).filter(|(_, listed)| listed.is_some())
        {
            file.unread.iter().for_each(|cause| call.vfs().journal.add_unread(&file.path, cause));
        }
    }
}

/// Lists the words of a request that occur nowhere, so that results for its other words are not taken to cover them.
fn absent_words(request: &str, ranking: &PassageRanking) -> Option<String> {
    let is_absent = |word: &&str| {
        let terms = sought_terms(word);
        let mut decisive = terms.iter().filter(|term| term.is_decisive).peekable();
        decisive.peek().is_some() && decisive.all(|term| ranking.absent.contains(&term.term))
    };
    let words: Vec<String> =
        request.split_whitespace().filter(is_absent).map(|word| format!("“{}”", clip(word, 30))).collect();
    (!words.is_empty()).then(|| words.join(" or "))
}
