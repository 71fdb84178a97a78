//! Logs in to MCP servers and out of them. Only a person does this, so no session can.

use jineng_action::{Fault, ToolSpec};
use jineng_core::Error;
use jineng_tools::mcp::{LoginDialog, LoginStore, log_in};

use crate::Executor;

impl Executor {
    /// Logs in to a remote MCP server with OAuth, and returns the tools that it then lists.
    pub fn log_in(&self, name: &str, dialog: LoginDialog) -> Result<Vec<ToolSpec>, Error> {
        let server = self.tools().server_config(name).map_err(refused)?;
        log_in(&self.logins(), name, &server, dialog).map_err(refused)?;
        self.tools().server_specs(name).map_err(|error| {
            Error::refused(error.error_code(), format!("the login is stored, but {}", error.message()), error.hint())
        })
    }

    /// Deletes the tokens for a server, even one that is no longer configured. Returns whether there were any.
    pub fn log_out(&self, name: &str) -> Result<bool, Error> {
        let was_logged_in = self.logins().forget(name).map_err(refused)?;
        if !was_logged_in {
            // A misspelled name must not look like a successful logout.
            self.tools().server_config(name).map_err(refused)?;
        }
        Ok(was_logged_in)
    }

    fn logins(&self) -> LoginStore {
        LoginStore::new(self.library().paths().logins())
    }
}

fn refused(fault: Fault) -> Error {
    Error::refused(fault.error_code(), fault.message, fault.hint)
}
