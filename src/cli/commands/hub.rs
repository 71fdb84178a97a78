use std::path::PathBuf;

use jineng_authoring::hubs;
use jineng_text::{counted, one_line};
use serde_json::json;
use unicode_width::UnicodeWidthStr;

use crate::cli::exit::{CommandResult, exit_with};
use crate::cli::global::Global;
use crate::cli::output::{self, FAINT, NAME, Spinner};

/// Build, search and publish to hubs, which are sites of skills
#[derive(clap::Subcommand)]
pub enum HubCommand {
    /// Write skills as a static site that any web host can serve
    Build {
        /// A folder with skills below it
        #[arg(value_name = "DIR")]
        folder: PathBuf,
        /// The site's folder
        #[arg(short, long, value_name = "SITE")]
        output: PathBuf,
        /// Fail, and not only warn, if a skill has changed and its version has not
        #[arg(long)]
        immutable_versions: bool,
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

impl HubCommand {
    pub(super) fn run(self, global: &Global) -> CommandResult {
        let spinner = Spinner::new();
        let (value, text) = match self {
            Self::Build { folder, output, immutable_versions } => {
                let offers = hubs::build(&folder, &output, immutable_versions)?;
                let text = format!(
                    "Wrote {} to {}. Serve that folder, then: jineng add URL\n",
                    counted(offers.len(), "skill"),
                    output.display()
                );
                (json!({"skills": offers}), text)
            }
            Self::Search { words, hubs: chosen, limit } => {
                let config = global.runtime_without_skills()?.library.config();
                let found = hubs::search(&config, &words.join(" "), limit, &chosen, &|text| spinner.show(text))?;
                spinner.clear();
                found.errors.iter().for_each(output::error);
                let width = found.matches.iter().map(|found| found.name.width()).max().unwrap_or(0);
                let lines = found.matches.iter().map(|found| {
                    let mut line = format!(
                        "{NAME}{}{NAME:#}  {}\n",
                        output::pad(&found.name, width),
                        output::fit(&found.description, width + 2)
                    );
                    let versions = output::fit(&format!("versions: {}", found.versions.join(", ")), width + 2);
                    line.extend(
                        (!found.versions.is_empty()).then(|| format!("{:width$}  {FAINT}{versions}{FAINT:#}\n", "")),
                    );
                    line
                });
                let hint =
                    found.matches.first().map_or("No skill fits.".into(), |first| match first.hub.contains("://") {
                        true => format!("Install one with `jineng add {} --skill NAME`.", first.hub),
                        false => "Install one with `jineng add hub:NAME`.".to_owned(),
                    });
                (json!(found), format!("{}{FAINT}{hint}{FAINT:#}\n", lines.collect::<String>()))
            }
            Self::Publish { path, hub } => {
                let config = global.runtime_without_skills()?.library.config();
                let answers = hubs::publish(&config, &global.locate(&path)?, hub.as_ref(), &|text| spinner.show(text))?;
                let stored: Vec<_> =
                    answers.iter().filter_map(|answer| answer["skills"].as_array()).flatten().collect();
                for warning in answers.iter().filter_map(|answer| answer["warnings"].as_array()).flatten() {
                    tracing::warn!("{}", one_line(warning["message"].as_str().unwrap_or_default()));
                }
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
        spinner.clear();
        output::either(global.json, &value, &text)?;
        exit_with(true)
    }
}
