//! A file as the shell reads it: documents converted, and text in UTF-8.

use std::io::{self, BufRead, BufReader, Cursor, ErrorKind, Read};

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use jineng_documents::FileFormat;

use super::filesystem::Vfs;
use super::node::{NodeKind, VfsNode};

/// How much of a file decides how it is read. Most files end within it.
const HEAD: usize = 64 << 10;
/// The largest file that is converted to Markdown, in bytes.
const MAX_CONVERTED: usize = 64 << 20;

/// A file's start, and a reader of whatever follows.
pub(crate) struct FileContent {
    pub head: Vec<u8>,
    pub rest: Option<Box<dyn Read + Send>>,
}

impl FileContent {
    pub fn whole(bytes: Vec<u8>) -> Self {
        Self { head: bytes, rest: None }
    }

    fn starting(mut reader: impl Read + Send + 'static) -> io::Result<Self> {
        let mut head = Vec::with_capacity(HEAD);
        let is_whole = reader.by_ref().take(HEAD as u64).read_to_end(&mut head)? < HEAD;
        Ok(Self { head, rest: (!is_whole).then(|| Box::new(reader) as _) })
    }

    pub fn is_binary(&self) -> bool {
        memchr::memchr(0, &self.head).is_some()
    }

    pub fn reader(self) -> impl Read + Send {
        Cursor::new(self.head).chain(self.rest.unwrap_or_else(|| Box::new(io::empty())))
    }

    /// Everything, or an error of kind `FileTooLarge`.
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
    pub fn open(&self, file: &VfsNode) -> io::Result<FileContent> {
        let (Some((at, real)), NodeKind::File) = (&file.place, file.kind) else {
            return Err(ErrorKind::IsADirectory.into());
        };
        let mount = &self.mounts[*at];
        let content = FileContent::starting(mount.dir.open(real)?)?;
        if let Some(format) = FileFormat::of(&file.path) {
            let converted = match content.into_bytes(MAX_CONVERTED) {
                Ok(bytes) => format.to_markdown(&bytes, self.cache.as_deref()),
                Err(_) => Err(format!("it is unreadable or over {} MiB", MAX_CONVERTED >> 20)),
            };
            return converted.map(|text| FileContent::whole(text.into_bytes())).map_err(|cause| {
                self.journal.note(format!("{} cannot be read as text: {cause}", file.path));
                io::Error::other(format!("cannot be read as text: {cause}"))
            });
        }
        let has_mark = Encoding::for_bom(&content.head).is_some();
        let is_legacy = !has_mark && !is_utf8(&content) && !content.is_binary();
        let legacy = mount.legacy_encoding.filter(|_| is_legacy);
        if is_legacy && legacy.is_none() {
            self.journal.note(format!(
                "{} is not UTF-8, so searches miss its text. If it is GBK, pass `--encoding gbk` to `jineng sh`, \
                 or set `encoding = \"gbk\"` under [knowledge.<skill>] in config.toml",
                file.path
            ));
        }
        let content = match legacy.is_some() || has_mark && self.cleans_text {
            true => FileContent::starting(
                DecodeReaderBytesBuilder::new().encoding(legacy).strip_bom(true).build(content.reader()),
            )?,
            false => content,
        };
        if self.cleans_text && memchr::memchr(b'\r', &content.head).is_some() && !content.is_binary() {
            return FileContent::starting(UnixLines(BufReader::new(content.reader())));
        }
        Ok(content)
    }
}

/// The head of a longer file may end inside a character.
fn is_utf8(content: &FileContent) -> bool {
    simdutf8::basic::from_utf8(&content.head).is_ok()
        || content.rest.is_some() && str::from_utf8(&content.head).is_err_and(|error| error.error_len().is_none())
}

/// Turns `\r\n` and a lone `\r` into `\n`.
struct UnixLines<R>(R);

impl<R: BufRead> Read for UnixLines<R> {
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
