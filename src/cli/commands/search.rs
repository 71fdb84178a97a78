use std::io::BufRead;

use jineng_runtime::{Decision, Found, Session};
use jineng_text::one_line;
use serde_json::json;

use super::{Global, Outcome, answer};
use crate::cli::Role;
use crate::cli::output::{self, FAINT, GOOD, NAME, WARNING};

/// Find the skills that fit a request, in English or Chinese
#[derive(clap::Args)]
pub struct Search {
    /// The request. `/name` in it picks that skill
    #[arg(required_unless_present = "batch", conflicts_with = "batch")]
    text: Vec<String>,
    /// How many matches to give
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..))]
    limit: u32,
    /// Answer JSON Lines of {"query": TEXT} from standard input, a line for a line
    #[arg(long)]
    batch: bool,
    /// Whose view to take
    #[arg(long = "as", value_name = "WHO", default_value = "user")]
    role: Role,
}

#[derive(serde::Deserialize)]
struct Request {
    query: String,
    limit: Option<u32>,
}

impl Search {
    pub(super) fn run(self, global: &Global) -> Outcome {
        let session = global.searching_session(self.role)?;
        if self.batch {
            return self.answer_lines(&session);
        }
        let found = session.search_and_note(&self.text.join(" "), self.limit as usize);
        if global.json { output::json(&found) } else { output::styled(&present(&found)) }?;
        answer(true)
    }

    /// A bad line gets an error in its place, so that answers stay in step with requests.
    fn answer_lines(&self, session: &Session) -> Outcome {
        for (index, line) in std::io::stdin().lock().split(b'\n').enumerate() {
            let line = jineng_text::decode(&line?).map_or_else(|binary| binary.to_string(), |decoded| decoded.text);
            match serde_json::from_str::<Request>(&line) {
                Ok(request) => {
                    output::json(&session.search(&request.query, request.limit.unwrap_or(self.limit) as usize))?
                }
                Err(_) if line.trim().is_empty() => {}
                Err(error) => output::json(&json!({"error": {
                    "code": "invalid_arguments",
                    "message": format!("request {}: {error}", index + 1),
                    "hint": r#"write one {"query": "..."} a line, in UTF-8"#,
                }}))?,
            }
        }
        answer(true)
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
    format!("{text}\n{style}{verdict}{style:#} (confidence that any does: {:.2})\n", found.confidence)
}
