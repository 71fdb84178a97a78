//! Where an entry file's header ends and its body begins.

use crate::yaml::same_key;

/// How many lines of title, comment or nothing may stand above the header: enough for a licence.
const MAX_PREAMBLE: usize = 40;

pub(crate) struct Layout<'a> {
    pub header: Option<Header<'a>>,
    /// The offset of the body's first line that is not blank.
    pub body_start: usize,
}

pub(crate) struct Header<'a> {
    pub yaml: &'a str,
    /// The line on which `yaml` starts. It is 2 in a file that meets the standard.
    pub first_line: usize,
    /// False if the closing `---` was forgotten, and the header was ended at the body's title.
    pub is_closed: bool,
}

/// The header that opens on this line is never closed.
pub(crate) struct Unclosed(pub usize);

pub(crate) fn split(text: &str) -> Result<Layout<'_>, Unclosed> {
    let no_header = || Layout { header: None, body_start: skip_blank_lines(text, 0) };
    let mut lines = text.split_inclusive('\n').scan(0, |end, line| {
        *end += line.len();
        Some((*end - line.len(), line.trim_end(), *end))
    });
    // Unless it opens the file, `---` is more often a horizontal rule.
    let (mut is_certain, mut in_comment, mut number) = (true, false, 0);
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
        } else if number == 1 && names_a_skill(line) {
            is_certain = false;
            break (start, number, "");
        } else if !content.is_empty() {
            return Ok(no_header());
        }
    };
    let closing = lines.find(|(_, line, _)| is_fence(line.strip_prefix(margin).unwrap_or(line)) || *line == "...");
    let (end, after) = match closing {
        Some((end, _, after)) if is_certain || names_a_skill(&text[start..end]) => (end, after),
        None if is_certain => return Err(Unclosed(number)),
        _ => return Ok(no_header()),
    };
    let title = swallowed_title(&text[start..end]).map(|at| start + at);
    let header = Header { yaml: &text[start..title.unwrap_or(end)], first_line, is_closed: title.is_none() };
    Ok(Layout { header: Some(header), body_start: skip_blank_lines(text, title.unwrap_or(after)) })
}

/// Where a body begins inside `yaml`, which then ran on to a horizontal rule: a title that stands alone, with
/// something below it that is not a key.
fn swallowed_title(yaml: &str) -> Option<usize> {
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

fn names_a_skill(yaml: &str) -> bool {
    let mut keys = yaml.lines().filter_map(|line| line.split_once(':')).map(|(key, _)| key.trim());
    keys.any(|key| same_key(key, "name") || same_key(key, "description"))
}

fn skip_blank_lines(text: &str, from: usize) -> usize {
    from + text[from..].split_inclusive('\n').take_while(|line| line.trim().is_empty()).map(str::len).sum::<usize>()
}

/// The body's first paragraph of prose, else its first heading.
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
