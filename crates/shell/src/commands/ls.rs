//! The `ls` command. Its output matches what GNU ls prints into a pipe.

use std::cmp::Reverse;
use std::io::{self, Write};

use clap::ArgAction;

use crate::invocation::call::CommandCall;
use crate::invocation::error::CommandResult;
use crate::vfs::error::unix_message;
use crate::vfs::node::{NodeKind, NodeStat, VfsNode};

/// List folders
#[derive(clap::Parser)]
#[command(args_override_self = true, disable_help_flag = true)]
struct LsOptions {
    /// Include dot files, . and ..
    #[arg(short, long)]
    all: bool,
    /// Include dot files
    #[arg(short = 'A', long)]
    almost_all: bool,
    /// Show sizes and times
    #[arg(short)]
    long: bool,
    /// Show sizes such as 1.5K
    #[arg(short, long)]
    human_readable: bool,
    /// List a folder itself, not its content
    #[arg(short, long)]
    directory: bool,
    /// Mark folders with /
    #[arg(short = 'F', short_alias = 'p', long)]
    classify: bool,
    /// List subfolders too
    #[arg(short = 'R', long)]
    recursive: bool,
    /// Sort by size, largest first
    #[arg(short = 'S')]
    by_size: bool,
    /// Sort by time, newest first
    #[arg(short = 't')]
    by_time: bool,
    /// Sort by extension
    #[arg(short = 'X')]
    by_extension: bool,
    /// Reverse the order
    #[arg(short, long)]
    reverse: bool,
    /// List folders before files
    #[arg(long)]
    group_directories_first: bool,
    #[arg(short = '1', short_aliases = ['L', 'N', 'q'], hide = true)]
    one_per_line: bool,
    #[arg(long, num_args = 0..=1, require_equals = true, hide = true)]
    color: Option<String>,
    #[arg(long, action = ArgAction::Help, hide = true)]
    help: Option<bool>,
    #[arg(default_value = ".")]
    paths: Vec<String>,
}

struct LsEntry {
    name: String,
    node: VfsNode,
    stat: NodeStat,
}

pub(super) fn run(call: &mut CommandCall) -> CommandResult {
    let options: LsOptions = call.parse_options(None)?;
    let mut items = Vec::new();
    let mut code = 0;
    for operand in &options.paths {
        match call.find(operand).and_then(|node| entry_for(call, operand, node)) {
            Ok(item) => items.push(item),
            Err(error) => {
                call.print_error(&format!("cannot access '{operand}': {}", unix_message(&error)));
                code = 2;
            }
        }
    }
    sort(&mut items, &options);
    let (mut folders, files): (Vec<_>, Vec<_>) =
        items.into_iter().partition(|item| item.stat.kind == NodeKind::Folder && !options.directory);
    print(&files, &options, &mut call.out)?;
    let mut gap = if files.is_empty() { "" } else { "\n" };
    folders.reverse();
    while let Some(folder) = folders.pop() {
        if options.recursive || options.paths.len() > 1 {
            writeln!(call.out, "{}{}:", std::mem::replace(&mut gap, "\n"), folder.name)?;
        }
        let items = list_folder(call, &folder.node, &options)?;
        if options.long {
            let blocks: u64 = items.iter().map(|item| item.stat.size.div_ceil(4096) * 4).sum();
            writeln!(
                call.out,
                "total {}",
                if options.human_readable { human_size(blocks << 10) } else { blocks.to_string() }
            )?;
        }
        print(&items, &options, &mut call.out)?;
        let should_descend = |item: &LsEntry| {
            options.recursive && item.stat.kind == NodeKind::Folder && !matches!(&*item.name, "." | "..")
        };
        let in_folder =
            |item: LsEntry| LsEntry { name: format!("{}/{}", folder.name.trim_end_matches('/'), item.name), ..item };
        folders.extend(items.into_iter().filter(should_descend).map(in_folder).rev());
    }
    Ok(code)
}

fn entry_for(call: &CommandCall, name: &str, node: VfsNode) -> io::Result<LsEntry> {
    Ok(LsEntry { name: name.to_owned(), stat: call.vfs().stat(&node)?, node })
}

fn list_folder(call: &CommandCall, folder: &VfsNode, options: &LsOptions) -> io::Result<Vec<LsEntry>> {
    let is_shown = |node: &&VfsNode| options.all || options.almost_all || !node.name().starts_with('.');
    let children = call.vfs().list(folder)?;
    let dots = [".", ".."].into_iter().filter(|_| options.all).map(|name| (name, folder));
    let named = dots.chain(children.iter().filter(is_shown).map(|node| (node.name(), node)));
    let mut items: Vec<LsEntry> = named.filter_map(|(name, node)| entry_for(call, name, node.clone()).ok()).collect();
    sort(&mut items, options);
    Ok(items)
}

fn sort(items: &mut [LsEntry], options: &LsOptions) {
    items.sort_by(|a, b| a.name.cmp(&b.name));
    if options.by_size {
        items.sort_by_key(|item| Reverse(item.stat.size));
    } else if options.by_time {
        items.sort_by_key(|item| Reverse(item.stat.modified));
    } else if options.by_extension {
        items.sort_by_cached_key(|item| item.name.rsplit_once('.').map(|(_, extension)| extension.to_owned()));
    }
    if options.reverse {
        items.reverse();
    }
    items.sort_by_key(|item| options.group_directories_first && item.stat.kind == NodeKind::File);
}

fn print(items: &[LsEntry], options: &LsOptions, out: &mut impl Write) -> io::Result<()> {
    let size =
        |item: &LsEntry| if options.human_readable { human_size(item.stat.size) } else { item.stat.size.to_string() };
    let width = items.iter().map(|item| size(item).len()).max().unwrap_or(0);
    for item in items {
        let is_file = item.stat.kind == NodeKind::File;
        if options.long {
            let mode = if is_file { "-r--r--r--" } else { "dr-xr-xr-x" };
            let time = jiff::Timestamp::try_from(item.stat.modified).unwrap_or_default();
            write!(out, "{mode} 1 user user {:>width$} {} ", size(item), time.strftime("%b %e %H:%M"))?;
        }
        writeln!(out, "{}{}", item.name, if options.classify && !is_file { "/" } else { "" })?;
    }
    Ok(())
}

/// Formats a size such as `1.5K`. It is rounded up, and has one decimal place if it is below ten.
fn human_size(bytes: u64) -> String {
    let Some(power @ 1..) = bytes.checked_ilog(1024) else { return bytes.to_string() };
    let scaled = bytes as f64 / 1024_f64.powi(power as i32);
    let unit = char::from(b" KMGTPE"[power as usize]);
    let tenths = (scaled * 10.0).ceil() / 10.0;
    if tenths < 10.0 { format!("{tenths:.1}{unit}") } else { format!("{}{unit}", scaled.ceil()) }
}
