use std::io::BufRead;

use jineng_core::{ReadSession, SearchRequest};
use jineng_library::{Decision, Found};
use jineng_text::one_line;
use serde_json::json;

use crate::cli::exit::{CommandResult, exit_with};
use crate::cli::global::{Global, Role};
use crate::cli::output::{self, FAINT, GOOD, NAME, WARNING};

/// Find the skills that fit a request, in English or Chinese
#[derive(clap::Args)]
pub struct SearchCommand {
    /// The request. `/name` in it picks that skill
    #[arg(required_unless_present = "batch", conflicts_with = "batch")]
    text: Vec<String>,
    /// How many matches to show, up to 10000
    #[arg(long, value_name = "N", default_value_t = SearchRequest::DEFAULT_LIMIT, value_parser = clap::builder::RangedU64ValueParser::<usize>::new().range(1..))]
    limit: usize,
    /// Answer JSON Lines of {"query": TEXT} from standard input, with one line for each
    #[arg(long)]
    batch: bool,
    /// See the skills as a user or as a model does
    #[arg(long = "as", value_name = "WHO", default_value = "user")]
    role: Role,
}

impl SearchCommand {
    pub(super) fn run(self, global: &Global) -> CommandResult {
        let session = global.searching_session(self.role)?;
        if self.batch {
            return self.answer_lines(&session);
        }
        let found = session.search_and_record(&SearchRequest { query: self.text.join(" "), limit: Some(self.limit) });
        if global.json { output::json(&found) } else { output::styled(&present(&found)) }?;
        exit_with(true)
    }

    /// A bad line gets an error in its place, so that answers stay in step with requests.
    fn answer_lines(&self, session: &ReadSession) -> CommandResult {
        for (index, line) in std::io::stdin().lock().split(b'\n').enumerate() {
            let line = jineng_text::decode(&line?).map_or_else(|binary| binary.to_string(), |decoded| decoded.text);
            match serde_json::from_str::<SearchRequest>(&line) {
                Ok(mut request) => {
                    request.limit.get_or_insert(self.limit);
                    output::json(&session.search(&request.query, request.limit()))?
                }
                Err(_) if line.trim().is_empty() => {}
                Err(error) => output::json(&json!({"error": {
                    "code": "invalid_arguments",
                    "message": format!("request {}: {error}", index + 1),
                    "hint": r#"write one {"query": "..."} a line, in UTF-8"#,
                }}))?,
            }
        }
        exit_with(true)
    }
}

fn present(found: &Found) -> String {
    let mut text = String::new();
    for found in found.relevant() {
        let unavailable = found.unavailable.as_ref().map(|reason| format!("  [unavailable: {}]", one_line(reason)));
        text += &format!(
            "{NAME}{}{NAME:#}  {FAINT}{:.2}{FAINT:#}{WARNING}{}{WARNING:#}\n  {}\n  {FAINT}{}{FAINT:#}\n",
            found.name,
            found.score,
            unavailable.unwrap_or_default(),
            output::fit(&found.description, 2),
            output::fit(&found.why, 2),
        );
    }
    let (style, verdict) = match found.decision {
        _ if text.is_empty() => return "No skill shares a word with the request.\n".into(),
        Decision::Activate => (GOOD, "The first one fits"),
        Decision::Shortlist => (WARNING, "One of these may fit"),
        _ => (WARNING, "Probably none of these fits"),
    };
    let verdict = format!("{style}{verdict}{style:#} (confidence that any does: {:.2})\n", found.confidence);
    // The first score is 1.00 however poor the match is, so a warning comes before it.
    if found.decision == Decision::None { format!("{verdict}\n{text}") } else { format!("{text}\n{verdict}") }
}
