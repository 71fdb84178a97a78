//! The parser for the ways in which users write a source.

use std::path::Path;

use jineng_text::{ErrorCode, clip};
use url::Url;

use crate::address::without_credentials;
use crate::archive;
use crate::error::Error;
use crate::source::{PackageSource, SourceRequest};
use crate::versions::parse_range;

const CODE_HOSTS: [&str; 6] = ["github.com", "gitlab.com", "gitee.com", "gitcode.com", "bitbucket.org", "codeberg.org"];
const CLAWHUB: &str = "clawhub.ai";

impl SourceRequest {
    /// Returns a request for the skill `NAME` or `NAME@RANGE` in the configured hubs.
    pub fn in_hubs(name: &str) -> Self {
        let (name, range) = name.split_once('@').map_or((name, None), |(name, range)| (name, Some(range)));
        let range = range.filter(|range| !["", "latest"].contains(range));
        Self { skill: Some(name.into()), range: range.map(Into::into), ..Self::default() }
    }

    /// Parses the text that a user typed. If `exists` finds it on disk, it is a path, even if it looks like something
    /// else.
    pub fn parse(written: &str, exists: impl Fn(&Path) -> bool) -> Result<Self, Error> {
        let text = written.trim();
        let unknown = || {
            let hint = "name a folder, an archive, a URL, owner/repo[/path][@skill][#ref], or hub:NAME";
            Error::new(
                ErrorCode::SourceInvalid,
                format!("`{}` is not a valid source", clip(&without_credentials(text), 200)),
                hint,
            )
        };
        let is_local = text.starts_with(['.', '/', '\\']) || matches!(text.as_bytes(), [_, b':', b'/' | b'\\', ..]);
        if is_local || exists(Path::new(text)) || archive::is_named_like_one(text) && !text.contains('/') {
            return Ok(PackageSource::Path { path: text.into() }.into());
        }
        if text.is_empty() || text.starts_with('-') || text.contains(char::is_control) {
            return Err(unknown());
        }
        let is_name = |text: &str| !text.is_empty() && !text.contains(['/', ':', '.', '#', '@']);
        let after_name = text.split_once('@').filter(|(name, rest)| is_name(name) && !rest.contains('@'));
        let is_bare =
            is_name(text) || after_name.is_some_and(|(_, range)| range == "latest" || parse_range(range).is_some());
        if let Some(name) = text.strip_prefix("hub:").or(is_bare.then_some(text)) {
            return Ok(Self::in_hubs(name));
        }
        // Claude Code writes `PLUGIN@MARKETPLACE`, and SSH writes `user@host:path`.
        let is_ssh = |rest: &str| {
            rest.split_once(':').is_some_and(|(host, path)| !host.contains('/') && !path.starts_with("//"))
        };
        if let Some((plugin, marketplace)) = after_name.filter(|(_, rest)| !is_ssh(rest)) {
            let request = Self::parse(marketplace, exists)?;
            if request.source.is_none() {
                let hint = format!("name its repository, as in `{plugin}@owner/repo`");
                return Err(Error::new(
                    ErrorCode::SourceInvalid,
                    format!("the marketplace `{marketplace}` is not known"),
                    hint,
                ));
            }
            return Ok(Self { plugin: Some(plugin.into()), ..request });
        }
        let (address, fragment) =
            text.split_once('#').map_or((text, None), |(address, fragment)| (address, Some(fragment)));
        let (address, skill) = split_skill(address);
        let (reference, after_ref) = fragment.map(split_skill_of_ref).unwrap_or_default();
        let mut request = parse_address(address, &exists).ok_or_else(unknown)?;
        request.skill = after_ref.or(skill).map(Into::into);
        // After the address of a page that already names its ref, `#readme` or `#L3` is a place on that page.
        let is_anchor = |text: &&str| request.starts_with_ref && (*text == "readme" || address.ends_with(".md"));
        if let Some(reference) = reference.filter(|text| !is_anchor(text)) {
            let url = match request.source.take() {
                Some(PackageSource::Git { url, .. } | PackageSource::Url { url }) => url,
                _ => return Err(unknown()),
            };
            request.source = Some(PackageSource::Git { url, reference: Some(reference.into()) });
        }
        Ok(request)
    }
}

/// Splits the skill's name off `owner/repo@skill`. It does not split `git@host:repo`.
fn split_skill(address: &str) -> (&str, Option<&str>) {
    let has_path = |before: &str| before.split_once("://").map_or(before, |(_, rest)| rest).contains('/');
    match address.rsplit_once('@') {
        Some((before, skill))
            if has_path(before)
                && !before.ends_with('/')
                && !skill.contains(['/', ':'])
                && !address.contains('?')
                && !archive::is_named_like_one(skill) =>
        {
            (before, Some(skill))
        }
        _ => (address, None),
    }
}

fn split_skill_of_ref(fragment: &str) -> (Option<&str>, Option<&str>) {
    let (reference, skill) =
        fragment.split_once('@').map_or((fragment, None), |(reference, skill)| (reference, Some(skill)));
    (Some(reference).filter(|reference| !reference.is_empty()), skill)
}

fn parse_address(address: &str, exists: &dyn Fn(&Path) -> bool) -> Option<SourceRequest> {
    let git = |address: &str| {
        let (url, folder) = split_folder(address, exists);
        Some(SourceRequest { folder, ..PackageSource::Git { url, reference: None }.into() })
    };
    let first = address.split('/').next()?;
    let full = match address.split_once(':') {
        Some((forge @ ("github" | "gitlab" | "gitee"), rest)) if !rest.starts_with('/') => {
            format!("https://{forge}.com/{rest}")
        }
        Some(("clawhub", rest)) => format!("https://{CLAWHUB}/{}", rest.trim_start_matches('@')),
        None if address.starts_with('@') => format!("https://{CLAWHUB}/{}", &address[1..]),
        Some((_, rest)) if rest.starts_with("//") => address.into(),
        Some((host, rest)) if host.contains('@') && !host.contains('/') && !rest.is_empty() => return git(address),
        _ if first.contains('.') => format!("https://{address}"),
        None => format!("https://github.com/{address}"),
        Some(_) => return None,
    };
    let url = Url::parse(full.trim_start_matches("git+")).ok()?;
    match url.scheme() {
        "http" | "https" if !full.starts_with("git+") => parse_web_url(url),
        "file" if archive::is_named_like_one(url.path()) => {
            Some(PackageSource::Path { path: url.to_file_path().ok()? }.into())
        }
        "http" | "https" | "ssh" | "git" | "file" => git(url.as_str()),
        _ => None,
    }
}

/// Splits a git address into the repository and a folder in it. A `file` address is split where the disk has a repository.
/// Any other is split at `//`, after `.git`, or after the owner and the name on a well-known host.
fn split_folder(address: &str, exists: &dyn Fn(&Path) -> bool) -> (String, String) {
    let path_start = address.find("://").map_or(0, |at| at + 4);
    let slashes = || address.match_indices('/').map(|(at, _)| at).filter(|at| *at > path_start);
    let is_repository = |end: &usize| {
        let path = Url::parse(&address[..*end]).ok().and_then(|url| url.to_file_path().ok());
        path.is_some_and(|path| {
            [path.join(".git"), path.join("objects"), path.with_added_extension("git")].iter().any(|path| exists(path))
        })
    };
    let on_code_host = CODE_HOSTS.iter().any(|host| *host != "gitlab.com" && address.contains(&format!("@{host}:")));
    let end = slashes().find(|at| address[at + 1..].starts_with('/')).or_else(|| match address.starts_with("file:") {
        true => slashes().chain([address.len()]).rfind(is_repository),
        false => slashes().find(|at| address[..*at].ends_with(".git")).or(slashes().nth(1).filter(|_| on_code_host)),
    });
    let (repository, folder) = address.split_at(end.unwrap_or(address.len()));
    let folder = percent_encoding::percent_decode_str(folder).decode_utf8_lossy();
    (repository.into(), folder.trim_end_matches("/SKILL.md").trim_matches('/').into())
}

fn parse_web_url(mut url: Url) -> Option<SourceRequest> {
    let path = jineng_net::decoded_path(&url);
    let parts: Vec<&str> = path.split('/').filter(|part| !part.is_empty()).collect();
    let forge = url.host_str().map(|host| host.trim_start_matches("www.")).filter(|host| CODE_HOSTS.contains(host));
    if path.ends_with("/index.json") {
        return Some(PackageSource::Hub { url: url.into() }.into());
    }
    // ClawHub has an index below each skill's page, but only at the longer of the page's two addresses.
    if let (Some(CLAWHUB | "www.clawhub.ai" | "clawhub.com" | "clawdhub.com"), [owner, slug]) =
        (url.host_str(), &parts[..])
    {
        return Some(PackageSource::Url { url: format!("https://{CLAWHUB}/{owner}/skills/{slug}") }.into());
    }
    // GitLab has nested groups, and marks the end of the project's path with `-`.
    let length_by_dash =
        parts.iter().position(|part| *part == "-").filter(|at| matches!(parts.get(at + 1), Some(&"tree" | &"blob")));
    let length_by_git_suffix = parts.iter().position(|part| part.ends_with(".git")).map(|at| at + 1);
    // These are the folder pages of GitHub Enterprise, and of Gitea, which may be served below a path.
    let is_folder_page = |at: &usize| match parts[*at..] {
        ["tree" | "blob", _, ..] => *at == 2,
        ["src", "branch" | "tag" | "commit", _, ..] => true,
        _ => false,
    };
    let length_by_page = (2..parts.len()).find(is_folder_page).filter(|_| forge.is_none());
    let length_by_host = forge.map(|host| if host == "gitlab.com" { parts.len() } else { 2 });
    let Some(length) = length_by_dash
        .or(length_by_git_suffix)
        .or(length_by_host)
        .or(length_by_page)
        .filter(|_| !archive::is_named_like_one(&path))
    else {
        return Some(PackageSource::Url { url: url.into() }.into());
    };
    let (repository, rest) = parts.split_at_checked(length).filter(|_| length >= 2 || forge.is_none())?;
    let (rest, starts_with_ref) = match rest {
        ["-", _, rest @ ..]
        | ["src", "branch" | "tag" | "commit", rest @ ..]
        | ["tree" | "blob" | "commit", rest @ ..] => (rest, true),
        ["src", rest @ ..] if forge == Some("bitbucket.org") => (rest, true),
        _ => (rest, false),
    };
    let rest = if let [folder @ .., file] = rest
        && file.eq_ignore_ascii_case("SKILL.md")
    {
        folder
    } else {
        rest
    };
    let ending = if length_by_git_suffix.is_none() && forge.is_some() { ".git" } else { "" };
    url.set_path(&(repository.join("/") + ending));
    url.set_query(None);
    Some(SourceRequest {
        folder: rest.join("/"),
        starts_with_ref,
        ..PackageSource::Git { url: url.into(), reference: None }.into()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_way_of_typing_a_source_is_read() {
        for (written, expected) in [
            ("o/r", "git https://github.com/o/r.git"),
            ("o/r/skills/a#v1", "git https://github.com/o/r.git#v1 in skills/a"),
            ("o/r@潮汐", "git https://github.com/o/r.git only 潮汐"),
            ("github:o/r#feature/x@a", "git https://github.com/o/r.git#feature/x only a"),
            ("gitlab:g/sub/r", "git https://gitlab.com/g/sub/r.git"),
            ("github.com/o/r/", "git https://github.com/o/r.git"),
            (
                "https://github.com/o/r/blob/main/%E6%BD%AE/SKILL.md?plain=1",
                "git https://github.com/o/r.git in ref+main/潮",
            ),
            ("https://git.example.com/g/s/r/-/tree/dev/a", "git https://git.example.com/g/s/r in ref+dev/a"),
            ("git@example.com:o/r.git#main", "git git@example.com:o/r.git#main"),
            ("ssh://git@example.com/r", "git ssh://git@example.com/r"),
            ("https://ann:hush@example.com/r.git", "git https://example.com/r.git"),
            ("https://github.com/o/r/archive/main.zip", "url https://github.com/o/r/archive/main.zip"),
            ("https://example.com/a@1.zip?token=hush", "url https://example.com/a@1.zip"),
            ("https://example.com/a.zip?author=ann&apiKey=hush", "url https://example.com/a.zip?author=ann"),
            ("https://example.com/a.zip?X-Amz-Date=1&X-Amz-Signature=hush", "url https://example.com/a.zip"),
            ("example.com", "url https://example.com/"),
            ("a.zip", "path a.zip"),
            ("tides", " only tides"),
            ("hub:tides@^1.2", " only tides at ^1.2"),
            ("tides@1.0.0", " only tides at 1.0.0"),
            ("hub:tides@latest", " only tides"),
            ("https://github.com/o/r/blob/v1/a/SKILL.md#L3", "git https://github.com/o/r.git in ref+v1/a"),
            ("mail@o/r#v2", "git https://github.com/o/r.git#v2 plugin mail"),
            ("https://example.com/o/r/tree/main/a", "git https://example.com/o/r in ref+main/a"),
            ("https://example.com/tea/o/r/src/tag/v1/a", "git https://example.com/tea/o/r in ref+v1/a"),
            ("git@example.com:o/r.git/skills/a#v1", "git git@example.com:o/r.git#v1 in skills/a"),
            ("git@github.com:o/r/skills/a", "git git@github.com:o/r in skills/a"),
            ("ssh://git@example.com/g/s/r//潮汐", "git ssh://git@example.com/g/s/r in 潮汐"),
            ("https://clawhub.ai/ann/tides", "url https://clawhub.ai/ann/skills/tides"),
            ("@ann/tides", "url https://clawhub.ai/ann/skills/tides"),
        ] {
            let SourceRequest { source, folder, starts_with_ref, skill, plugin, range } =
                SourceRequest::parse(written, |_| false).unwrap();
            let source =
                source.map(|source| format!("{} {source}", serde_json::json!(source)["type"].as_str().unwrap()));
            let folder =
                (!folder.is_empty()).then(|| format!(" in {}{folder}", if starts_with_ref { "ref+" } else { "" }));
            let after = |word: &str, value: Option<String>| value.map(|value| format!(" {word} {value}"));
            assert_eq!(
                [source, folder, after("only", skill), after("plugin", plugin), after("at", range)]
                    .map(Option::unwrap_or_default)
                    .concat(),
                expected
            );
        }
        assert!(
            ["--upload-pack=x", "ext::sh -c x", "", "ftp://a/b", "github:o"].iter().all(|bad| SourceRequest::parse(
                bad,
                |_| false
            )
            .is_err())
        );
    }
}
