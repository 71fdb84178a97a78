//! Opening a library.

use std::path::PathBuf;

use jineng_api::{Error, Tool};
use jineng_core::LibraryOptions;
use jineng_runtime::Runtime;

use crate::Jineng;
use crate::built_in::built_in;

/// The options with which a [`Jineng`] is opened.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Builder {
    options: LibraryOptions,
    tools: Vec<Tool>,
}

impl Jineng {
    /// Starts from the defaults, which are the roots and the config that the `jineng` command uses.
    pub fn builder() -> Builder {
        Builder::default()
    }
}

impl Builder {
    /// Adds a folder to search for skills. Once any is named, the default folders are not used. If two have a skill with the
    /// same name, the folder that was named first wins.
    pub fn skills(mut self, folder: impl Into<PathBuf>) -> Self {
        self.options.skills.push(folder.into());
        self
    }

    /// Keeps settings and state here instead of in `$JINENG_HOME`.
    pub fn home(mut self, folder: impl Into<PathBuf>) -> Self {
        self.options.home = Some(folder.into());
        self
    }

    /// Sets the folder that `fs.read` and `fs.write` give access to. The default is the current folder.
    pub fn workspace(mut self, folder: impl Into<PathBuf>) -> Self {
        self.options.workspace = Some(folder.into());
        self
    }

    /// Also searches by meaning, with a model on Hugging Face, in a folder, or at `URL#MODEL`. With [`Self::watch`] the
    /// vectors are computed in the background; otherwise [`Self::open`] waits for them.
    pub fn embed(mut self, model: impl Into<String>) -> Self {
        self.options.embed = Some(model.into());
        self
    }

    /// Adds a tool that skills can call.
    ///
    /// ```
    /// use jineng::{Caller, Jineng, RunOptions, Tool};
    /// use serde_json::json;
    ///
    /// # fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let (folder, home) = (tempfile::tempdir()?, tempfile::tempdir()?);
    /// # std::fs::write(folder.path().join("SKILL.md"), "---\nname: restock\ndescription: Counts stock.\n---\n")?;
    /// # std::fs::write(folder.path().join("SKILL.rhai"), r#"call_tool("stock_level", #{item: "clay"})"#)?;
    /// let schema = json!({"type": "object", "properties": {"item": {"type": "string"}}, "required": ["item"]});
    /// let level = Tool::new("stock_level", "How many of an item are in stock.", schema, |_| Ok(json!(12)));
    /// let jineng = Jineng::builder().skills(folder.path()).home(home.path()).tool(level.read_only()).open()?;
    ///
    /// // The skill's script is `call_tool("stock_level", #{item: "clay"})`.
    /// let session = jineng.session(Caller::User);
    /// assert!(!session.run("restock", Default::default(), RunOptions::default())?.ok);
    /// let allowed = RunOptions::default().allow("tool:stock_level");
    /// assert_eq!(session.run("restock", Default::default(), allowed)?.output, 12);
    /// # Ok(())
    /// # }
    /// ```
    pub fn tool(mut self, tool: Tool) -> Self {
        self.tools.push(tool);
        self
    }

    /// Follows changes on disk from a background thread, until the last handle is dropped.
    pub fn watch(mut self, watch: bool) -> Self {
        self.options.watch = watch;
        self
    }

    /// Finds the skills. A skill that cannot be loaded is reported in [`Jineng::list`], and is not an error. This fails only
    /// if a folder is missing, or if the config or the name of a tool is not valid.
    pub fn open(self) -> Result<Jineng, Error> {
        let runtime = Runtime::open_with_tools(LibraryOptions { built_in: built_in(), ..self.options }, self.tools)?;
        runtime.library.wait_for_embeddings(&|_| {});
        Ok(Jineng(runtime))
    }
}
