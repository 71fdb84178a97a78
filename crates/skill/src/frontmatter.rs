//! Splits an entry file into its YAML header (the frontmatter) and its body.

use crate::yaml::same_key;

/// The number of title, comment or blank lines that may come before the header. It leaves room for a licence.
const MAX_PREAMBLE: usize = 40;

pub(crate) struct FileLayout<'a> {
    pub header: Option<Header<'a>>,
    /// The offset of the body's first line that is not blank.
    pub body_start: usize,
}

pub(crate) struct Header<'a> {
    pub yaml: &'a str,
    /// The line on which `yaml` starts. It is 2 in a file that meets the standard.
    pub first_line: usize,
    /// False if the closing `---` is missing. The header is then taken to end at the body's title.
    pub is_closed: bool,
}

/// The error for a header that is never closed. It holds the line on which the header opens.
pub(crate) struct Unclosed(pub usize);

pub(crate) fn split(text: &str) -> Result<FileLayout<'_>, Unclosed> {
    let no_header = || FileLayout { header: None, body_start: skip_blank_lines(text, 0) };
    let mut lines = text.split_inclusive('\n').scan(0, |end, line| {
        *end += line.len();
        Some((*end - line.len(), line.trim_end(), *end))
    });
    // A `---` that is not at the start of the file is more often a horizontal rule than the start of a header.
    let mut is_certain = true;
    let mut in_comment = false;
    let mut number = 0;
    let (start, first_line, margin) = loop {
        number += 1;
        let Some((start, line, end)) = lines.next().filter(|_| number <= MAX_PREAMBLE) else { return Ok(no_header()) };
        let content = line.trim_start();
        if in_comment || content.starts_with("<!--") {
            (is_certain, in_comment) = (false, !content.contains("-->"));
        } else if is_fence(content) {
            break (end, number + 1, &line[..line.len() - content.len()]);
        } else if content.starts_with('#') || content.starts_with("```") {
            is_certain = false;
        } else if number == 1 && has_name_or_description(line) {
            is_certain = false;
            break (start, number, "");
        } else if !content.is_empty() {
            return Ok(no_header());
        }
    };
    let closing = lines.find(|(_, line, _)| is_fence(line.strip_prefix(margin).unwrap_or(line)) || *line == "...");
    let (end, after) = match closing {
        Some((end, _, after)) if is_certain || has_name_or_description(&text[start..end]) => (end, after),
        None if is_certain => return Err(Unclosed(number)),
        _ => return Ok(no_header()),
    };
    let title = body_title_offset(&text[start..end]).map(|at| start + at);
    let header = Header { yaml: &text[start..title.unwrap_or(end)], first_line, is_closed: title.is_none() };
    Ok(FileLayout { header: Some(header), body_start: skip_blank_lines(text, title.unwrap_or(after)) })
}

/// Returns the offset at which the body begins, if `yaml` includes part of it. That happens when the closing `---` is
/// missing and a horizontal rule in the body was mistaken for it. The body is recognised by a title between blank lines
/// that is followed by something other than a YAML key.
fn body_title_offset(yaml: &str) -> Option<usize> {
    let at = memchr::memmem::find(yaml.as_bytes(), b"\n\n#")? + 2;
    let (_, below) = yaml[at..].split_once("\n\n").filter(|(title, _)| !title.contains('\n'))?;
    let is_key = |line: &str| line.split_once(':').is_some_and(|(key, _)| key.bytes().all(|b| b.is_ascii_graphic()));
    let first = below.lines().find(|line| !line.is_empty() && !line.starts_with('#'))?;
    let is_yaml = first.starts_with(' ') || first.starts_with(char::is_lowercase) && is_key(first);
    (!is_yaml).then_some(at)
}

fn is_fence(line: &str) -> bool {
    let rest = line.trim_start_matches('-');
    line.starts_with("---")
        && rest.split_once(" #").map_or(rest, |(before_comment, _)| before_comment.trim_end()).is_empty()
}

fn has_name_or_description(yaml: &str) -> bool {
    let mut keys = yaml.lines().filter_map(|line| line.split_once(':')).map(|(key, _)| key.trim());
    keys.any(|key| same_key(key, "name") || same_key(key, "description"))
}

fn skip_blank_lines(text: &str, from: usize) -> usize {
    from + text[from..].split_inclusive('\n').take_while(|line| line.trim().is_empty()).map(str::len).sum::<usize>()
}

/// Returns the body's first paragraph of prose, or its first heading if it has no prose.
pub(crate) fn first_paragraph(body: &str) -> Option<String> {
    let mut in_code = false;
    let lines = body.lines().map(str::trim).map(|line| {
        let is_code_fence = line.starts_with("```") || line.starts_with("~~~");
        in_code ^= is_code_fence;
        if in_code || is_code_fence || is_fence(line) || line.starts_with("<!--") { "" } else { line }
    });
    let lines: Vec<&str> = lines.collect();
    let is_prose = |line: &&str| !line.is_empty() && !line.starts_with('#');
    let paragraph: Vec<&str> = lines.iter().copied().skip_while(|line| !is_prose(line)).take_while(is_prose).collect();
    let text = match paragraph.is_empty() {
        true => lines.iter().map(|line| line.trim_start_matches('#').trim()).find(|line| !line.is_empty())?.to_owned(),
        false => paragraph.join(" "),
    };
    Some(text)
}
