use std::path::PathBuf;

use jineng_text::{counted, one_line};
use serde_json::json;
use unicode_width::UnicodeWidthStr;

use super::{Global, Outcome, answer};
use crate::cli::output::{self, FAINT, NAME, Status};

#[derive(clap::Subcommand)]
pub enum Hub {
    /// Write skills as a static site that any web host can serve
    Build {
        /// A folder with skills below it
        #[arg(value_name = "DIR")]
        folder: PathBuf,
        /// The site's folder
        #[arg(short, long, value_name = "SITE")]
        output: PathBuf,
    },
    /// Find skills in the configured hubs
    Search {
        /// The request, in any language. Without it, the skills are listed
        #[arg(value_name = "TEXT")]
        words: Vec<String>,
        /// Ask this hub instead, by its name or address. Repeatable
        #[arg(long = "hub", value_name = "HUB")]
        hubs: Vec<String>,
        /// How many to show
        #[arg(long, value_name = "N", default_value = "10")]
        limit: usize,
    },
    /// Upload skills to a hub that is a `jineng serve`
    Publish {
        /// A skill's folder or name, a folder with skills below it, or an archive
        #[arg(default_value = ".")]
        path: PathBuf,
        /// Its name in the config; or its address, with the token in $JINENG_TOKEN
        #[arg(long, value_name = "HUB")]
        hub: Option<String>,
    },
}

impl Hub {
    pub(super) fn run(self, global: &Global) -> Outcome {
        let status = Status::new();
        let (value, text) = match self {
            Self::Build { folder, output } => {
                let offers = jineng_runtime::build_hub(&folder, &output)?;
                let text = format!(
                    "Wrote {} to {}. Serve that folder, then: jineng add URL\n",
                    counted(offers.len(), "skill"),
                    output.display()
                );
                (json!({"skills": offers}), text)
            }
            Self::Search { words, hubs, limit } => {
                let found = global
                    .runtime_without_skills()?
                    .search_hubs(&words.join(" "), limit, &hubs, &|text| status.show(text))?;
                status.clear();
                found.errors.iter().for_each(output::error);
                let width = found.matches.iter().map(|found| found.name.width()).max().unwrap_or(0);
                let lines = found.matches.iter().map(|found| {
                    format!(
                        "{NAME}{}{NAME:#}  {}\n",
                        output::pad(&found.name, width),
                        output::fit(&found.description, width + 2)
                    )
                });
                let way =
                    found.matches.first().map_or("No skill fits.".into(), |first| match first.hub.contains("://") {
                        true => format!("Install one with `jineng add {} --skill NAME`.", first.hub),
                        false => "Install one with `jineng add hub:NAME`.".to_owned(),
                    });
                (json!(found), format!("{}{FAINT}{way}{FAINT:#}\n", lines.collect::<String>()))
            }
            Self::Publish { path, hub } => {
                let answers =
                    global
                        .runtime_without_skills()?
                        .publish(&global.locate(&path)?, hub.as_ref(), &|text| status.show(text))?;
                let stored: Vec<_> =
                    answers.iter().filter_map(|answer| answer["skills"].as_array()).flatten().collect();
                let line = |skill: &&serde_json::Value| {
                    format!(
                        "Published {}, revision {}\n",
                        one_line(skill["name"].as_str().unwrap_or("it")),
                        skill["revision"]
                    )
                };
                (json!({"skills": stored}), stored.iter().map(line).collect())
            }
        };
        status.clear();
        output::either(global.json, &value, &text)?;
        answer(true)
    }
}
