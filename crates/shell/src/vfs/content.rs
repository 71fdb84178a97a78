//! Opens a file for the shell. Documents are converted to Markdown, and text is decoded to UTF-8.

use std::io::{self, BufRead, BufReader, Cursor, ErrorKind, Read};

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use jineng_documents::FileFormat;

use super::filesystem::Vfs;
use super::node::{NodeKind, VfsNode};

/// How much of a file is examined to decide how to read it. Most files are shorter than this.
const HEAD_BYTES: usize = 64 << 10;
/// The largest file that is converted to Markdown, in bytes.
const MAX_CONVERTED: usize = 64 << 20;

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
        if bytes.len() > limit {
            let message =
                format!("the size limit of {} MiB is exceeded; cat, head, grep and awk read any size", limit >> 20);
            return Err(io::Error::new(ErrorKind::FileTooLarge, message));
        }
        Ok(bytes)
    }
}

impl Vfs {
    /// Opens a file, and converts or decodes it if necessary. If that is not possible, a note is added to the journal.
    pub fn open(&self, file: &VfsNode) -> io::Result<FileContent> {
        let (Some((at, real)), NodeKind::File) = (&file.location, file.kind) else {
            return Err(ErrorKind::IsADirectory.into());
        };
        let mount = &self.mounts[*at];
        let content = FileContent::from_reader(mount.dir.open(real)?)?;
        if let Some(format) = FileFormat::of(&file.path) {
            let converted = match content.into_bytes(MAX_CONVERTED) {
                Ok(bytes) => format.to_markdown(&bytes, self.cache.as_deref()),
                Err(_) => Err(format!("it is unreadable or over {} MiB", MAX_CONVERTED >> 20)),
            };
            return converted.map(|text| FileContent::from_bytes(text.into_bytes())).map_err(|cause| {
                self.journal.add_note(format!("{} cannot be read as text: {cause}", file.path));
                io::Error::other(format!("cannot be read as text: {cause}"))
            });
        }
        let has_bom = Encoding::for_bom(&content.head).is_some();
        let is_legacy = !has_bom && !is_utf8(&content) && !content.is_binary();
        let legacy = mount.legacy_encoding.filter(|_| is_legacy);
        if is_legacy && legacy.is_none() {
            self.journal.add_note(format!(
                "{} is not UTF-8, so searches cannot match its text. If it is GBK, pass `--encoding gbk` to `jineng sh`, \
                 or set `encoding = \"gbk\"` under [knowledge.<skill>] in config.toml",
                file.path
            ));
        }
        let content = match legacy.is_some() || has_bom && self.cleans_text {
            true => FileContent::from_reader(
                DecodeReaderBytesBuilder::new().encoding(legacy).strip_bom(true).build(content.reader()),
            )?,
            false => content,
        };
        if self.cleans_text && memchr::memchr(b'\r', &content.head).is_some() && !content.is_binary() {
            return FileContent::from_reader(UnixNewlineReader(BufReader::new(content.reader())));
        }
        Ok(content)
    }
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
