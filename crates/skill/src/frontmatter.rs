//! Where an entry file's header ends and its body begins.

use crate::yaml::same_key;

/// How many lines of title, comment or nothing may stand above the header.
const MAX_PREAMBLE: usize = 20;

pub(crate) struct Layout<'a> {
    pub header: Option<Header<'a>>,
    /// The offset of the body's first line that is not blank.
    pub body_start: usize,
}

pub(crate) struct Header<'a> {
    pub yaml: &'a str,
    /// The line of the opening `---`.
    pub fence_line: usize,
}

/// The header that opens on this line is never closed.
pub(crate) struct Unclosed(pub usize);

pub(crate) fn split(text: &str) -> Result<Layout<'_>, Unclosed> {
    let no_header = || Layout { header: None, body_start: skip_blank_lines(text, 0) };
    let mut lines = text.split_inclusive('\n').scan(0, |end, line| {
        *end += line.len();
        Some((*end - line.len(), line.trim_end(), *end))
    });
    let (mut titled, mut fence_line) = (false, 0);
    let start = loop {
        fence_line += 1;
        match lines.next().filter(|_| fence_line <= MAX_PREAMBLE) {
            Some((_, line, end)) if is_fence(line.trim_start()) => break end,
            Some((_, "", _)) => {}
            Some((_, line, _)) if line.starts_with('#') || line.starts_with("<!--") => titled = true,
            _ => return Ok(no_header()),
        }
    };
    match lines.find(|(_, line, _)| is_fence(line) || *line == "...") {
        // Below a title, `---` is more often a horizontal rule.
        Some((end, _, after)) if !titled || names_a_skill(&text[start..end]) => Ok(Layout {
            header: Some(Header { yaml: &text[start..end], fence_line }),
            body_start: skip_blank_lines(text, after),
        }),
        None if !titled => Err(Unclosed(fence_line)),
        _ => Ok(no_header()),
    }
}

fn is_fence(line: &str) -> bool {
    line.len() >= 3 && line.bytes().all(|byte| byte == b'-')
}

fn names_a_skill(yaml: &str) -> bool {
    let mut keys = yaml.lines().filter_map(|line| line.split_once(':')).map(|(key, _)| key);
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
