//! Opens a file for the shell. Documents are converted to Markdown, and text is decoded to UTF-8.

use std::io::{self, BufRead, BufReader, Cursor, ErrorKind, Read};

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use jineng_documents::{Conversion, ConvertOptions, FileFormat};

use super::error::unix_message;
use super::filesystem::Vfs;
use super::mount::Mount;
use super::node::{NodeKind, VfsNode};

/// How much of a file is examined to decide how to read it. Most files are shorter than this.
const HEAD_BYTES: usize = 64 << 10;
/// The largest file that is converted to Markdown, in bytes.
const MAX_CONVERTED: usize = 64 << 20;

/// The extensions of documents that are not converted, each with the format to save it in.
const UNSUPPORTED: [(&str, &str); 4] = [
    ("doc wps odt rtf pages", "docx"),
    ("xlsb et ods numbers", "xlsx"),
    ("ppt pps dps odp", "pptx"),
    ("ofd caj xps epub mobi chm mht mhtml msg eml", "PDF"),
];
pub(super) const NOT_UTF8: &str = "is not UTF-8, so searches cannot match its text. If it is GBK, pass `--encoding gbk` to \
                                   `jineng sh`, or set `encoding = \"gbk\"` under [knowledge.<skill>] in config.toml";

/// An open file: its first bytes, and a reader for the rest if there may be more.
pub(crate) struct FileContent {
    pub head: Vec<u8>,
    pub rest: Option<Box<dyn Read + Send>>,
}

impl FileContent {
    pub fn from_bytes(bytes: Vec<u8>) -> Self {
        Self { head: bytes, rest: None }
    }

    fn from_reader(mut reader: impl Read + Send + 'static) -> io::Result<Self> {
        let mut head = Vec::with_capacity(HEAD_BYTES);
        let is_whole = reader.by_ref().take(HEAD_BYTES as u64).read_to_end(&mut head)? < HEAD_BYTES;
        Ok(Self { head, rest: (!is_whole).then(|| Box::new(reader) as _) })
    }

    pub fn is_binary(&self) -> bool {
        memchr::memchr(0, &self.head).is_some()
    }

    pub fn reader(self) -> impl Read + Send {
        Cursor::new(self.head).chain(self.rest.unwrap_or_else(|| Box::new(io::empty())))
    }

    /// Reads the whole content. Fails with `FileTooLarge` if it is longer than `limit` bytes.
    pub fn into_bytes(self, limit: usize) -> io::Result<Vec<u8>> {
        let mut bytes = self.head;
        if let Some(rest) = self.rest {
            rest.take(limit as u64).read_to_end(&mut bytes)?;
        }
        Self::check_size(bytes.len(), limit).map(|()| bytes)
    }

    pub(super) fn check_size(size: usize, limit: usize) -> io::Result<()> {
        if size > limit {
            let message =
                format!("the size limit of {} MiB is exceeded; cat, head, grep and awk read any size", limit >> 20);
            return Err(io::Error::new(ErrorKind::FileTooLarge, message));
        }
        Ok(())
    }
}

impl Vfs {
    /// Opens a file, and converts or decodes it if necessary. Anything that cannot be read is recorded in the journal.
    pub fn open(&self, file: &VfsNode) -> io::Result<FileContent> {
        let Some(format) = self.format_of(file) else {
            let (content, is_undecoded) = self.open_text(file)?;
            match unsupported_format(file) {
                Some(advice) => self.journal.add_unread(&file.path, &format!("cannot be read as text: {advice}")),
                None if is_undecoded => self.journal.add_unread(&file.path, NOT_UTF8),
                None => {}
            }
            return Ok(content);
        };
        let conversion = self
            .convert(file, format)
            .inspect_err(|error| self.journal.add_unread(&file.path, &unread_cause(error)))?;
        if let Some(cause) = partly_read(&conversion.gaps) {
            self.journal.add_unread(&file.path, &cause);
        }
        Ok(FileContent::from_bytes(conversion.markdown.into_bytes()))
    }

    /// Returns the format that a file is converted from, if it is converted.
    pub fn format_of(&self, file: &VfsNode) -> Option<FileFormat> {
        let (at, _) = file.location.as_ref().filter(|_| file.kind == NodeKind::File)?;
        FileFormat::of(&file.path).filter(|format| *format != FileFormat::Html || self.mounts[*at].converts_web_pages)
    }

    /// Opens a file as it is stored. Also returns its mount.
    pub fn open_original(&self, file: &VfsNode) -> io::Result<(cap_std::fs::File, &Mount)> {
        let (Some((at, real)), NodeKind::File) = (&file.location, file.kind) else {
            return Err(ErrorKind::IsADirectory.into());
        };
        let mount = &self.mounts[*at];
        Ok((mount.dir.open(real)?, mount))
    }

    fn open_bytes(&self, file: &VfsNode) -> io::Result<(FileContent, &Mount)> {
        let (original, mount) = self.open_original(file)?;
        Ok((FileContent::from_reader(original)?, mount))
    }

    pub(super) fn convert(&self, file: &VfsNode, format: FileFormat) -> io::Result<Conversion> {
        let (content, mount) = self.open_bytes(file)?;
        let options = ConvertOptions { cache: self.cache.as_deref(), legacy_encoding: mount.legacy_encoding };
        match content.into_bytes(MAX_CONVERTED) {
            Ok(bytes) => format.convert(&bytes, options).map_err(|cause| not_text(&cause)),
            Err(error) if error.kind() == ErrorKind::FileTooLarge => {
                Err(not_text(&format!("it is over {} MiB", MAX_CONVERTED >> 20)))
            }
            Err(error) => Err(error),
        }
    }

    /// Opens a file that is not converted. Also returns whether it is text in an encoding that was not given.
    pub(super) fn open_text(&self, file: &VfsNode) -> io::Result<(FileContent, bool)> {
        let (content, mount) = self.open_bytes(file)?;
        let has_bom = Encoding::for_bom(&content.head).is_some();
        let is_legacy = !has_bom && !is_utf8(&content) && !content.is_binary();
        let legacy = mount.legacy_encoding.filter(|_| is_legacy);
        let is_undecoded = is_legacy && legacy.is_none();
        let content = match legacy.is_some() || has_bom && self.cleans_text {
            true => FileContent::from_reader(
                DecodeReaderBytesBuilder::new().encoding(legacy).strip_bom(true).build(content.reader()),
            )?,
            false => content,
        };
        if self.cleans_text && memchr::memchr(b'\r', &content.head).is_some() && !content.is_binary() {
            return Ok((FileContent::from_reader(UnixNewlineReader(BufReader::new(content.reader())))?, is_undecoded));
        }
        Ok((content, is_undecoded))
    }
}

/// Returns the error for a file whose content, and not the system, keeps it from being read.
pub(super) fn not_text(cause: &str) -> io::Error {
    io::Error::new(ErrorKind::InvalidData, format!("cannot be read as text: {cause}"))
}

/// Returns the words that follow a file's path to say that it failed with this error.
pub(crate) fn unread_cause(error: &io::Error) -> String {
    match error.kind() {
        ErrorKind::InvalidData => error.to_string(),
        _ => format!("cannot be read: {}", unix_message(error)),
    }
}

/// Returns the words that follow a file's path to say that it has these gaps.
pub(super) fn partly_read(gaps: &[String]) -> Option<String> {
    (!gaps.is_empty()).then(|| format!("is only partly read: {}", jineng_text::clip(&gaps.join("; "), 600)))
}

/// Returns advice for a document in a format that is not converted.
pub(super) fn unsupported_format(file: &VfsNode) -> Option<String> {
    let (_, extension) = file.name().rsplit_once('.')?;
    let is_listed = |extensions: &str| extensions.split(' ').any(|listed| listed.eq_ignore_ascii_case(extension));
    let (_, better) = UNSUPPORTED.iter().find(|(extensions, _)| is_listed(extensions))?;
    Some(format!(".{extension} files are not converted; save it as {better}"))
}

/// Returns whether the head is valid UTF-8. The head of a longer file may end in the middle of a character.
fn is_utf8(content: &FileContent) -> bool {
    simdutf8::basic::from_utf8(&content.head).is_ok()
        || content.rest.is_some() && str::from_utf8(&content.head).is_err_and(|error| error.error_len().is_none())
}

/// A reader that replaces `\r\n` and a single `\r` with `\n`.
struct UnixNewlineReader<R>(R);

impl<R: BufRead> Read for UnixNewlineReader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let available = self.0.fill_buf()?;
        let available = &available[..available.len().min(buffer.len())];
        let end = memchr::memchr(b'\r', available);
        let length = end.map_or(available.len(), |end| end + 1);
        buffer[..length].copy_from_slice(&available[..length]);
        self.0.consume(length);
        if let Some(end) = end {
            buffer[end] = b'\n';
            if self.0.fill_buf()?.first() == Some(&b'\n') {
                self.0.consume(1);
            }
        }
        Ok(length)
    }
}
