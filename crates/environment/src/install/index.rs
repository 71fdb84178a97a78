//! The user's settings for their package indexes. An installer in the sandbox cannot see the user's home folder, so they are
//! collected here and passed as variables.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use tempfile::TempDir;

use crate::credentials::{is_credential, without_credentials};

/// The settings of pip that say where packages come from, each with the variable in which uv takes the same setting.
const PIP_SETTINGS: [(&str, &str); 10] = [
    ("PIP_INDEX_URL", "UV_DEFAULT_INDEX"),
    ("PIP_EXTRA_INDEX_URL", "UV_EXTRA_INDEX_URL"),
    ("PIP_FIND_LINKS", "UV_FIND_LINKS"),
    ("PIP_TRUSTED_HOST", "UV_INSECURE_HOST"),
    ("PIP_CERT", "SSL_CERT_FILE"),
    ("PIP_CLIENT_CERT", "SSL_CLIENT_CERT"),
    ("PIP_PROXY", "ALL_PROXY"),
    ("PIP_TIMEOUT", "UV_HTTP_TIMEOUT"),
    ("PIP_DEFAULT_TIMEOUT", "UV_HTTP_TIMEOUT"),
    ("PIP_NO_INDEX", ""),
];
/// The beginnings of the names of uv's variables that concern indexes. Its others choose where to install.
const UV_PREFIXES: [&str; 9] = [
    "UV_INDEX",
    "UV_DEFAULT_INDEX",
    "UV_EXTRA_INDEX",
    "UV_FIND_LINKS",
    "UV_INSECURE_HOST",
    "UV_HTTP_",
    "UV_NATIVE_TLS",
    "UV_SYSTEM_CERTS",
    "UV_EXCLUDE_NEWER",
];

/// Whether an installer's step may be given the user's credentials.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Credentials {
    Included,
    Removed,
}

/// The variables and files that point an installer at the user's index.
pub(super) struct IndexSettings {
    pub variables: BTreeMap<String, String>,
    credentials: Credentials,
    /// The texts of the config files, which may name further files.
    configs: Vec<String>,
    /// The copies of the config files.
    copies: TempDir,
}

impl IndexSettings {
    /// Returns the settings for pip and uv. pip's settings also apply to uv, unless uv has its own.
    pub fn python(credentials: Credentials) -> io::Result<Self> {
        let mut settings = Self::new(credentials)?;
        let mut of_pip = BTreeMap::new();
        for text in pip_config_files().iter().filter_map(|file| read(file)) {
            of_pip.extend(parse_pip_config(&text));
        }
        of_pip.extend(variables().filter(|(name, _)| name.starts_with("PIP_")));
        let user_config = config_home().join("uv/uv.toml");
        let uv_files =
            env::var_os("UV_CONFIG_FILE").map(PathBuf::from).into_iter().chain([user_config, "/etc/uv/uv.toml".into()]);
        let uv_config = uv_files.into_iter().find_map(|file| read(&file));
        let uv_has_index =
            uv_config.as_ref().is_some_and(|text| text.contains("index")) || env::var_os("UV_INDEX_URL").is_some();
        for (pip_name, uv_name) in PIP_SETTINGS {
            let Some(value) = of_pip.get(pip_name) else { continue };
            settings.set(pip_name, value);
            let is_overridden = uv_has_index && uv_name.contains("INDEX");
            if !uv_name.is_empty() && !is_overridden {
                let separator = if uv_name == "UV_FIND_LINKS" { "," } else { " " };
                // pip ignores a folder of wheels that does not exist, and uv would fail.
                let items = Vec::from_iter(
                    value.split_whitespace().filter(|item| !item.starts_with('/') || Path::new(item).exists()),
                );
                settings.set(uv_name, &items.join(separator));
            }
        }
        for (name, value) in variables().filter(|(name, _)| UV_PREFIXES.iter().any(|prefix| name.starts_with(prefix))) {
            settings.set(&name, &value);
        }
        if let Some(text) = uv_config {
            settings.copy_config("UV_CONFIG_FILE", &text)?;
        }
        let netrc = env::var_os("NETRC").map_or_else(|| home().join(".netrc"), PathBuf::from);
        if netrc.is_file() {
            settings.set("NETRC", &netrc.to_string_lossy());
        }
        Ok(settings)
    }

    /// Returns the settings for npm.
    pub fn node(credentials: Credentials) -> io::Result<Self> {
        let mut settings = Self::new(credentials)?;
        let mut user_file = home().join(".npmrc");
        for (name, value) in variables() {
            match name.to_ascii_lowercase().strip_prefix("npm_config_") {
                Some("userconfig") => user_file = value.into(),
                None | Some("prefix" | "cache" | "global" | "globalconfig" | "local_prefix") => {}
                Some(_) => settings.set(&name, &value),
            }
        }
        let text = [Path::new("/etc/npmrc"), &user_file].into_iter().filter_map(read).collect::<Vec<_>>().join("\n");
        // A line such as `_authToken=${NPM_TOKEN}` needs that variable.
        let text = settings.copy_config("npm_config_userconfig", &text)?;
        for name in text.split("${").skip(1).filter_map(|rest| rest.split(['}', '?']).next()) {
            settings.set(name, &env::var(name).unwrap_or_default());
        }
        Ok(settings)
    }

    /// Returns the local files and folders that the settings name, such as a certificate or a folder of wheels.
    pub fn readable(&self) -> Vec<PathBuf> {
        let words =
            self.variables.values().chain(&self.configs).flat_map(|text| text.split(['\n', ' ', ',', '=', '"', '\'']));
        let paths = words.map(|word| Path::new(word.strip_prefix("file://").unwrap_or(word)));
        paths.filter(|path| path.is_absolute() && path.parent().is_some() && path.exists()).map(PathBuf::from).collect()
    }

    /// Returns whether the user has told pip to use no index, and only local wheels.
    pub fn has_no_index(&self) -> bool {
        self.variables
            .get("PIP_NO_INDEX")
            .is_some_and(|value| ["1", "true", "yes", "on"].contains(&&*value.to_lowercase()))
    }

    fn new(credentials: Credentials) -> io::Result<Self> {
        Ok(Self { variables: BTreeMap::new(), credentials, configs: Vec::new(), copies: tempfile::tempdir()? })
    }

    fn set(&mut self, name: &str, value: &str) {
        let value = match self.credentials {
            _ if value.is_empty() => return,
            Credentials::Included => value.into(),
            Credentials::Removed if is_credential(name) => return,
            Credentials::Removed => without_credentials(value),
        };
        self.variables.insert(name.into(), value.into_owned());
    }

    /// Saves a copy of a config file, and puts its path in a variable. Returns the text of the copy.
    fn copy_config(&mut self, variable: &str, text: &str) -> io::Result<String> {
        let key = |line: &str| line.split('=').next().unwrap_or_default().trim().to_owned();
        // These name folders of the user's, which the installer must not be given.
        let is_kept = |line: &&str| {
            !["prefix", "cache", "cache-dir"].contains(&&*key(line))
                && (self.credentials == Credentials::Included
                    || !is_credential(&key(line)) && !line.starts_with(['#', ';']))
        };
        let text = Vec::from_iter(text.lines().filter(is_kept)).join("\n");
        let text =
            if self.credentials == Credentials::Removed { without_credentials(&text).into_owned() } else { text };
        let path = dunce::canonicalize(self.copies.path())?.join("config.toml");
        fs::write(&path, &text)?;
        self.variables.insert(variable.into(), path.to_string_lossy().into());
        self.configs.push(text.clone());
        Ok(text)
    }
}

/// Returns pip's config files, from the lowest precedence to the highest.
fn pip_config_files() -> Vec<PathBuf> {
    let named = env::var_os("PIP_CONFIG_FILE").map(PathBuf::from);
    if named.as_ref().is_some_and(|file| file == Path::new("/dev/null")) {
        return Vec::new();
    }
    let of_system =
        ["/etc/xdg/pip/pip.conf", "/etc/pip.conf", "/Library/Application Support/pip/pip.conf"].map(PathBuf::from);
    let of_user =
        [".pip/pip.conf", "pip/pip.ini", "AppData/Roaming/pip/pip.ini", "Library/Application Support/pip/pip.conf"];
    let of_user = of_user.map(|file| home().join(file)).into_iter().chain([config_home().join("pip/pip.conf")]);
    of_system.into_iter().chain(of_user).chain(named).collect()
}

/// Returns the settings under `[global]` and `[install]`, by the names of their variables.
fn parse_pip_config(text: &str) -> Vec<(String, String)> {
    let mut settings: Vec<(String, String)> = Vec::new();
    let mut applies = false;
    for line in text.lines().filter(|line| !line.trim().is_empty() && !line.trim_start().starts_with(['#', ';'])) {
        if line.starts_with('[') {
            applies = ["[global]", "[install]"].contains(&line.trim_end());
        } else if !applies {
            continue;
        } else if let Some((_, value)) =
            settings.last_mut().filter(|_| line.starts_with([' ', '\t']) && !line.contains(" = "))
        {
            *value = format!("{value} {}", line.trim()).trim().into();
        } else if let Some((name, value)) = line.split_once(['=', ':']) {
            settings.push((format!("PIP_{}", name.trim().to_uppercase().replace('-', "_")), value.trim().into()));
        }
    }
    settings
}

fn variables() -> impl Iterator<Item = (String, String)> {
    env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
}

fn read(file: &Path) -> Option<String> {
    Some(jineng_text::decode(&fs::read(file).ok()?).ok()?.text)
}

fn home() -> PathBuf {
    env::home_dir().unwrap_or_default()
}

fn config_home() -> PathBuf {
    env::var_os("XDG_CONFIG_HOME").map_or_else(|| home().join(".config"), PathBuf::from)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pips_config_gives_the_settings_for_installing() {
        let text = "[global]\nindex-url = https://a.example/simple\n# old\nfind-links =\n  /one\n  /two\n[list]\nformat = json\n";
        let expected = [("PIP_INDEX_URL", "https://a.example/simple"), ("PIP_FIND_LINKS", "/one /two")];
        assert_eq!(parse_pip_config(text), expected.map(|(name, value)| (name.into(), value.into())));
    }

    #[test]
    fn a_build_step_gets_the_index_and_no_credential() {
        let mut settings = IndexSettings::new(Credentials::Removed).unwrap();
        settings.set("PIP_INDEX_URL", "https://ann:p@ss@a.example/simple");
        settings.set("UV_INDEX_WORK_PASSWORD", "secret");
        let npmrc = "registry=https://ann:pw@b.example/\n//b.example/:_authToken=abc\n; _auth=old\n";
        assert_eq!(settings.copy_config("FILE", npmrc).unwrap(), "registry=https://b.example/");
        settings.variables.remove("FILE");
        assert_eq!(settings.variables, [("PIP_INDEX_URL".into(), "https://a.example/simple".into())].into());
    }
}
