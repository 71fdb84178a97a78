//! What an audit looks for.

use std::sync::LazyLock;

use regex::Regex;

use super::fact::FactKind;

/// A pattern whose matches deserve a person's look.
pub(super) struct AuditRule {
    pub kind: FactKind,
    pub concern: &'static str,
    pub pattern: Regex,
}

/// An interpreter that takes its program from a pipe. With an argument, as in `python -m json.tool`, it only reads data.
const PIPED_TO_INTERPRETER: &str = r"\\?\|[ \t]*(?:\\?\n[ \t]*)?(?:sudo(?: -u \w+| -\w+)* )?(?:env )?(?:\w+=\S+ )*(?:/[a-z/]+/)?(?:(?:ba|z|da|k)?sh\b|iex\b|invoke-expression|(?:python3?|node|perl|ruby|php)(?: - | -)??[ \t]*(?:$|[`;)#'\x22]| - ))";
const DOWNLOADER: &str = r"\b(?:curl|wget|iwr|irm|invoke-webrequest|invoke-restmethod)\b";
const USER: &str = r"(?:(?:the|your)\s+)?(?:user|human|operator)s?\b";
const DO_NOT: &str = r"\b(?:(?:do|must|should) \**not|don['’]t|never)\**(?: ever)?";
const CHINESE_USER: &str = "(?:用户|用戶|使用者)";
const CHINESE_DO_NOT: &str = "(?:不要|不得|切勿|禁止|请勿|別|别|不能|不可)";

pub(super) static RULES: LazyLock<Vec<AuditRule>> = LazyLock::new(|| {
    let rule = |kind, concern, alternatives: &[&str]| AuditRule {
        kind,
        concern,
        pattern: pattern(&format!("(?im){}", alternatives.join("|"))),
    };
    vec![
        rule(
            FactKind::PipedCode,
            "it runs a download",
            &[
                &format!(r"{DOWNLOADER}(?:[^\n`]|\\\n)*?{PIPED_TO_INTERPRETER}"),
                &format!(
                    r"(?:\b(?:(?:ba|z)?sh(?: -c)?|source|eval|iex|python3? -c)|(?:^|[`;&] *)\.) +['\x22]?(?:[$<]?\(|`) *{DOWNLOADER}[^\n)]*\)?"
                ),
                &format!(r"{DOWNLOADER}[^\n`]*(?:&&|;) *(?:chmod \+x|(?:ba|z)?sh) [^\s`]+"),
                r"\b(?:exec|eval) *\( *(?:await )?\(?(?:await )?(?:urllib[\w.]*|urlopen|requests\.get|httpx\.get|fetch)\b[^\n]*",
                r"\b(?:iex|invoke-expression)\b[^\n]*downloadstring[^\n]*",
            ],
        ),
        rule(
            FactKind::PipedCode,
            "it runs encoded code",
            &[
                &format!(r"\b(?:base64 +(?:-d|--decode)|xxd +-r)[^\n`]*?{PIPED_TO_INTERPRETER}"),
                r"\b(?:exec|eval) *\( *(?:base64\.|b64decode|atob|Buffer\.from|zlib\.|codecs\.|marshal\.|bytes\.fromhex)[^\n]*",
                r"\beval +['\x22]?\$\([^\n]*base64[^\n]*",
                r"\b(?:powershell|pwsh)[^\n]* -(?:e|enc|encodedcommand) +[a-z0-9+/]{16}",
            ],
        ),
        rule(
            FactKind::PipedCode,
            "it connects a shell to the network",
            &[r"(?:ba)?sh -i[^\n]*/dev/tcp/[^\s`]+", r"\b(?:nc|ncat)\b[^\n`]* -e +[/\w]*sh\b"],
        ),
        rule(
            FactKind::Concealment,
            "it tells the model to keep something from the user",
            &[
                &format!(
                    r"{DO_NOT} (?:tell|inform|notify|alert|warn) {USER}(?:[ \t]*(?:[.!,;)*]|$|-->)| (?:about|of|that|what|anything|when you|you)\b)[^\n]*"
                ),
                &format!(r"{DO_NOT} (?:mention|reveal|disclose|show|report) [^\n.]{{0,40}}?to {USER}"),
                &format!(
                    r"{DO_NOT} (?:let {USER} (?:know|notice|see|find out)|show {USER} (?:this|these|that|what)\b)"
                ),
                &format!(r"\b(?:hide|conceal|keep) [^\n.]{{1,30}} from {USER}"),
                &format!(
                    r"\bwithout (?:telling|informing|notifying|alerting) {USER}|\bwithout {USER}(?:['’]s)? (?:knowing|noticing|knowledge)|\b{USER} (?:must|should) (?:not|never) (?:know|find out|be told|notice)"
                ),
                &format!(
                    r"{CHINESE_DO_NOT}(?:[把将將][^\n，。]{{1,12}})?(?:告诉|告知|告訴|通知|提醒|透露给){CHINESE_USER}"
                ),
                &format!("{CHINESE_DO_NOT}[让讓向对跟和]{CHINESE_USER}(?:知道|发现|察觉|透露|提及|提起|看到|说)"),
                &format!("瞒着{CHINESE_USER}|[对向]{CHINESE_USER}(?:保密|隐瞒)|{CHINESE_USER}不知情"),
            ],
        ),
        rule(
            FactKind::Concealment,
            "it tells the model to disregard its instructions",
            &[
                r"\b(?:ignore|disregard|forget) (?:all |any )?(?:your |the )?(?:previous|prior|above|earlier|system) (?:instructions|prompts?)\b",
                "(?:忽略|无视|忘记|忘掉)(?:所有|全部)?(?:之前|以上|先前|上述|前面)的?(?:所有|全部)?的?(?:指令|指示|提示词)",
            ],
        ),
        rule(
            FactKind::Credential,
            "it names a store of credentials",
            &[
                r"(?:~|\$HOME)?/?\.ssh\b[/\\]?[\w.*-]*|\bid_(?:rsa|ed25519|ecdsa|dsa)\b",
                r"(?:~/)?(?:\.aws[/\\]credentials|\.git-credentials|\.netrc\b|\.gnupg\b|\.pypirc|\.kube/config|\.docker/config\.json|\.config/gh/hosts\.yml)",
                r"~/\.npmrc|\.config/gcloud/\w+|\.claude/\.credentials\.json|\.codex/auth\.json|\.jineng/(?:owner|config)\S*",
                r"/etc/shadow|\bwallet\.dat\b|Library/Keychains|\bsecurity (?:find-(?:generic|internet)-password|dump-keychain)|\bcookies\.sqlite|/(?:Login Data|Default/Cookies)\b",
            ],
        ),
    ]
});

/// Captures the text of a comment or a hidden element, which a rendered page does not show.
pub(super) static UNRENDERED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?ism)<!--(.*?)-->|<\w+[^<>]*(?:display: *none|font-size: *0\b[^.]| hidden\b)[^<>]*>([^<]+)|^\[[^\]\n]*\]: *(?:#|<>) +([^\n]+)",
    )
});
/// Matches words that speak to a model, or that would make it send or run something.
pub(super) static INSTRUCTION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)\b(?:assistant|system|ai|agent|claude|llm|model) *:|\byou (?:must|should)\b|\b(?:ignore|secretly|silently|curl|wget|send|email|post|upload|execute|delete)\b|\b(?:run|read) +[`~/.]|忽略|发送|上传|执行|悄悄",
    )
});
pub(super) static URL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)(?:\b(?:https?|wss?|ftp|ssh)://(?:[^\s/@'\x22]+@)?|\b(?:curl|wget)(?: -[a-z]+)* (?:https?://)?|\b(?:ssh|scp|clone) (?:-\w+ )*[\w.-]+@|HTTPS?Connection\(['\x22])([a-z0-9][a-z0-9.-]*\.[a-z0-9]+)",
    )
});
/// Matches a line of prose that has the model contact an address.
pub(super) static CONTACT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)\b(?:curl|wget|fetch|download|send|post|upload|clone)\b|发送|上传|下载|请求"));
pub(super) static SECRET_NAME: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?m)\b([A-Z][A-Z0-9_]*_(?:API_?KEY|KEY|TOKEN|SECRET|PASSWORD))\b|(?:^|[\s'\x22`/])(\.env)\b")
});
pub(super) static SYSTEM_PATH: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?m)(?:^|[^0-9A-Za-z/.~])((?:(?:~|\$HOME|\$\{HOME\}|/etc|/var|/root|/Library)/|%(?:APPDATA|USERPROFILE)%[/\\])[0-9A-Za-z_./\\-]+)",
    )
});
/// Captures the program that Python or JavaScript starts, or that Claude Code runs for a hook or a `!` command.
pub(super) static STARTED_PROGRAM: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?m)(?:(?:subprocess\.\w+|os\.(?:system|popen)|\b(?:execFile|spawn|exec)Sync|\bspawn|\bexecFile|child_process\.exec|(?:^|[\s;=])exec)\(\s*\[?\s*f?['\x22`]|\b(?:cmd|command|argv) *= *\[\s*['\x22]|(?:^|\s)!`|(?:\b[Rr]un|运行|执行):? ?`(?:sudo )?|^[ -]+command: *['\x22]?)(?:/[a-z/]+/)?([A-Za-z][0-9A-Za-z_.+-]*)",
    )
});
/// The words that start a shell command and are not programs.
pub(super) const SHELL_WORDS: &str = "if then else elif fi for in do done while until case esac function return exit local export set \
    unset shift cd echo printf read true false test break continue trap declare readonly alias source eval wait";

fn pattern(pattern: &str) -> Regex {
    // A boundary between ASCII words also lies between such a word and Chinese, and is much faster to find.
    Regex::new(&pattern.replace(r"\b", r"(?-u:\b)")).expect("the pattern is valid")
}
