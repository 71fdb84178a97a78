//! `connect`: registering `jineng mcp` in a client's own config, leaving the rest of that file as it is.

use std::path::{Path, PathBuf};

use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use toml_edit::{Array, DocumentMut, Item, Table, value};

use crate::clients::Client;
use crate::config::{misread, text};
use crate::places::absolute;
use crate::{Error, ErrorKind, Options, Runtime};

impl Runtime {
    /// Has `client` start `program` as an MCP server, in `file` or else in its user-level config. The server is
    /// given the `options` that this runtime was opened with. Returns that file.
    pub fn connect(
        &self,
        client: &str,
        file: Option<&Path>,
        program: &Path,
        options: &Options,
    ) -> Result<PathBuf, Error> {
        let (known, client) = (Client::named(client, &self.config())?, jineng_skill::name::key(client));
        let unknown = || {
            Error::invalid(
                format!("jineng does not know where `{client}` keeps its MCP servers"),
                "name the file with `--config FILE`",
            )
        };
        let path = file.map_or_else(
            || known.mcp.as_ref().and_then(|path| self.places().expand(path)).ok_or_else(unknown),
            absolute,
        )?;
        let (program, mut arguments) =
            (program.to_string_lossy(), ["mcp", "--client", &client].map(String::from).to_vec());
        arguments.extend(self.flags(options)?);
        let advise = |error: Error| {
            Error::new(ErrorKind::Refused, error.code(), error.message(), "nothing was changed; mend the file first")
        };
        let old = text(&path).map_err(advise)?;
        let new = match path.extension().is_some_and(|ending| ending == "toml") {
            true => in_toml(&path, &old, &program, &arguments),
            false => in_json(&path, &old, &client, &program, &arguments),
        };
        let new = new.map_err(advise)?;
        if new != old {
            jineng_package::replace_file(&path, new.as_bytes())?;
        }
        Ok(path)
    }

    /// A client starts its servers from any folder, so each path is absolute.
    fn flags(&self, options: &Options) -> Result<Vec<String>, Error> {
        if options.database.as_ref().is_some_and(|url| url.starts_with("postgres") && url.contains("://")) {
            return Err(Error::invalid(
                "a PostgreSQL address may hold a password, so it is not written to a client's config",
                "set `database` in config.toml",
            ));
        }
        let text = |path: &Path| path.to_string_lossy().into_owned();
        let mut flags = Vec::from_iter(self.explicit_roots().iter().map(|root| ("--skills", text(root))));
        if let Some(folder) = &options.workspace {
            flags.push(("--workspace", text(&absolute(folder)?)));
        }
        flags.extend(options.database.as_ref().map(|_| ("--database", text(self.equipment().database.file()))));
        if let Some(model) = &options.embed {
            let is_folder = Path::new(model).is_dir();
            flags.push(("--embed", if is_folder { text(&absolute(model.as_ref())?) } else { model.clone() }));
        }
        Ok(flags.into_iter().flat_map(|(flag, value)| [flag.into(), value]).collect())
    }
}

fn in_toml(path: &Path, text: &str, program: &str, arguments: &[String]) -> Result<String, Error> {
    let mut document: DocumentMut =
        text.parse().map_err(|error: toml_edit::TomlError| misread(path, text, error.span(), error.message()))?;
    let mut implicit = Table::new();
    implicit.set_implicit(true);
    let servers = document.entry("mcp_servers").or_insert(Item::Table(implicit)).as_table_like_mut();
    let ours = servers.and_then(|servers| servers.entry("jineng").or_insert(toml_edit::table()).as_table_like_mut());
    let ours = ours.ok_or_else(|| misread(path, text, None, "`mcp_servers` is no table"))?;
    ours.insert("command", value(program));
    ours.insert("args", value(Array::from_iter(arguments)));
    Ok(document.to_string())
}

/// Several clients allow comments in their JSON.
fn in_json(path: &Path, text: &str, client: &str, program: &str, arguments: &[String]) -> Result<String, Error> {
    let root = CstRootNode::parse(text, &Default::default())
        .map_err(|error| misread(path, text, Some(error.range().start..0), &error.kind().to_string()))?;
    let words = |words: &[String]| CstInputValue::Array(words.iter().cloned().map(CstInputValue::String).collect());
    let (key, fields) = match client {
        "opencode" => {
            ("mcp", vec![("type", "local".into()), ("command", words(&[&[program.to_owned()], arguments].concat()))])
        }
        "copilot" => (
            "mcpServers",
            vec![
                ("type", "local".into()),
                ("command", program.into()),
                ("args", words(arguments)),
                ("tools", words(&["*".into()])),
            ],
        ),
        _ => (
            if client == "zed" { "context_servers" } else { "mcpServers" },
            vec![("command", program.into()), ("args", words(arguments))],
        ),
    };
    let inner = |object: CstObject, key: &str| object.object_value_or_create(key);
    let ours = root.object_value_or_create().and_then(|top| inner(inner(top, key)?, "jineng"));
    let ours = ours.ok_or_else(|| misread(path, text, None, &format!("`{key}` is no object")))?;
    for (name, value) in fields {
        match ours.get(name) {
            Some(field) => field.set_value(value),
            None => drop(ours.append(name, value)),
        }
    }
    Ok(root.to_string())
}
