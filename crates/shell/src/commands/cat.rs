//! The `cat` command. It streams, so it can print a file of any size.

use std::io::{self, BufReader, Read, Write};

use crate::invocation::call::CommandCall;
use crate::invocation::error::CommandResult;
use crate::invocation::streams::read_line;

/// How many bytes are passed on at a time.
const COPY_BYTES: usize = 256 << 10;

/// Print files
#[derive(clap::Parser)]
#[command(args_override_self = true)]
struct CatOptions {
    /// Number the lines
    #[arg(short, long)]
    number: bool,
    /// Number the lines that are not empty
    #[arg(short = 'b', long)]
    number_nonblank: bool,
    /// Print repeated empty lines only once
    #[arg(short, long)]
    squeeze_blank: bool,
    /// Same as -vET
    #[arg(short = 'A', long)]
    show_all: bool,
    /// Same as -vE
    #[arg(short)]
    e: bool,
    /// Show control and non-ASCII bytes
    #[arg(short = 'v', long)]
    show_nonprinting: bool,
    /// Show line ends as $
    #[arg(short = 'E', long)]
    show_ends: bool,
    /// Show tabs as ^I
    #[arg(short = 'T', long)]
    show_tabs: bool,
    #[arg(default_value = "-")]
    files: Vec<String>,
}

pub(super) fn run(call: &mut CommandCall) -> CommandResult {
    let mut options: CatOptions = call.parse_options(None)?;
    options.show_nonprinting |= options.show_all || options.e;
    options.show_ends |= options.show_all || options.e;
    options.show_tabs |= options.show_all;
    let CatOptions { number, number_nonblank, squeeze_blank, show_nonprinting, show_ends, show_tabs, .. } = options;
    let is_plain = !(number || number_nonblank || squeeze_blank || show_nonprinting || show_ends || show_tabs);
    let mut code = 0;
    let mut lines = LineFormatter::default();
    for operand in &options.files {
        let reader = match call.open(operand) {
            Ok(content) => content.reader(),
            Err(error) => {
                call.print_io_error(operand, &error);
                code = 1;
                continue;
            }
        };
        let size = if is_plain {
            io::copy(&mut BufReader::with_capacity(COPY_BYTES, reader), call.out.get_mut())
        } else {
            lines.copy(reader, &options, &mut call.out)
        }?;
        if let Ok(file) = call.find(operand) {
            call.vfs().journal.record().printed_whole.push((operand.clone(), file.path, size));
        }
    }
    Ok(code)
}

/// Applies the flags that change lines. It keeps its state between files, so that line numbers continue.
#[derive(Default)]
struct LineFormatter {
    count: u64,
    is_mid_line: bool,
    was_blank: bool,
}

impl LineFormatter {
    /// Copies `reader` to `out`, and returns the number of bytes written.
    fn copy(&mut self, reader: impl Read, options: &CatOptions, out: &mut impl Write) -> io::Result<u64> {
        let mut reader = BufReader::new(reader);
        let mut line = Vec::new();
        let mut formatted = Vec::new();
        let mut written = 0;
        while read_line(&mut reader, b'\n', &mut line)? {
            let is_blank = line == b"\n" && !self.is_mid_line;
            if std::mem::replace(&mut self.was_blank, is_blank) && is_blank && options.squeeze_blank {
                continue;
            }
            formatted.clear();
            if !self.is_mid_line && if options.number_nonblank { !is_blank } else { options.number } {
                self.count += 1;
                write!(formatted, "{:6}\t", self.count)?;
            }
            line.iter().for_each(|&byte| push_byte(byte, options, &mut formatted));
            self.is_mid_line = !line.ends_with(b"\n");
            out.write_all(&formatted)?;
            written += formatted.len() as u64;
        }
        Ok(written)
    }
}

/// Appends a byte, or the visible notation for it if the flags ask for that.
fn push_byte(byte: u8, options: &CatOptions, formatted: &mut Vec<u8>) {
    match byte {
        b'\n' if options.show_ends => formatted.extend(b"$\n"),
        b'\t' if options.show_tabs => formatted.extend(b"^I"),
        _ if !options.show_nonprinting || matches!(byte, b'\n' | b'\t') => formatted.push(byte),
        _ => {
            formatted.extend(if byte >= 0x80 { &b"M-"[..] } else { &[] });
            let low = byte & 0x7F;
            if low.is_ascii_control() { formatted.extend([b'^', low ^ 0x40]) } else { formatted.push(low) }
        }
    }
}
