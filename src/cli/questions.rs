//! The questions of a guided set-up. A flag answers a question in advance, and is required if nobody can be asked.

use clap::ValueEnum;
use jineng_core::Error;

use super::output;

/// A setting that a command asks for.
pub struct SetupQuestion {
    /// Its key in the config. Its flag is the same, with hyphens.
    pub key: &'static str,
    pub prompt: &'static str,
    pub is_secret: bool,
    pub is_optional: bool,
}

impl SetupQuestion {
    /// Returns the key with the flag's value, or else with the user's answer. Returns `None` for an optional one left empty.
    pub fn answer(&self, flag: Option<String>) -> anyhow::Result<Option<(&'static str, String)>> {
        let text = match flag {
            Some(text) => text,
            None if !output::can_ask() => String::new(),
            None if self.is_secret => {
                dialoguer::Password::new().with_prompt(self.prompt).allow_empty_password(self.is_optional).interact()?
            }
            None => dialoguer::Input::new().with_prompt(self.prompt).allow_empty(self.is_optional).interact_text()?,
        };
        match text.trim() {
            "" if self.is_optional => Ok(None),
            "" => Err(Error::invalid(
                format!("`--{}` is missing", self.key.replace('_', "-")),
                "give it, or run this at a terminal to be asked",
            )
            .into()),
            text => Ok(Some((self.key, text.into()))),
        }
    }
}

/// Returns the value that was given, or else the one that the user picks from a menu.
pub fn choose<T: ValueEnum + Copy>(given: Option<T>, prompt: &str) -> anyhow::Result<T> {
    let names = Vec::from_iter(
        T::value_variants().iter().filter_map(ValueEnum::to_possible_value).map(|value| value.get_name().to_owned()),
    );
    match given {
        Some(value) => Ok(value),
        None if output::can_ask() => {
            Ok(T::value_variants()[dialoguer::Select::new().with_prompt(prompt).items(&names).default(0).interact()?])
        }
        None => Err(Error::invalid("no service is named", format!("give one of {}", names.join(", "))).into()),
    }
}

/// Fails unless the user agrees to replace a section that the config already has.
pub fn confirm_replacement(section: &str, is_agreed: bool) -> anyhow::Result<()> {
    let ask = || {
        dialoguer::Confirm::new().with_prompt(format!("Replace {section} in config.toml?")).default(false).interact()
    };
    if is_agreed || output::can_ask() && ask()? {
        return Ok(());
    }
    Err(Error::invalid(
        format!("config.toml already has {section}, so nothing was changed"),
        "add `--replace` to replace it",
    )
    .into())
}
