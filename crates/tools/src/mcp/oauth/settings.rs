//! The `oauth` table of a server's entry, for a provider that does not let clients register themselves.

use jineng_action::{Fault, Setting};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

/// How jineng identifies itself to a server's provider, and what it asks for.
#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct OAuthSettings {
    #[serde(alias = "client_id")]
    pub client_id: Option<Setting>,
    #[serde(alias = "client_secret")]
    pub client_secret: Option<Setting>,
    scopes: Value,
    #[serde(alias = "callback_port")]
    callback_port: Option<Setting>,
}

impl OAuthSettings {
    /// Reads the table. Any other value is ignored, because some clients write `"oauth": false`.
    pub fn lenient<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Value::deserialize(deserializer)? {
            table @ Value::Object(_) => Self::deserialize(table).map_err(serde::de::Error::custom),
            _ => Ok(Self::default()),
        }
    }

    /// Returns the scopes, which may be written as a list or as one string with spaces.
    pub fn scopes(&self) -> Result<Vec<String>, Fault> {
        let items = match &self.scopes {
            Value::Null => &[],
            Value::Array(items) => items.as_slice(),
            one => std::slice::from_ref(one),
        };
        let texts: Vec<String> =
            items.iter().map(|item| Setting::from(item.clone()).get()).collect::<Result<_, _>>()?;
        Ok(texts.iter().flat_map(|text| text.split_whitespace()).map(Into::into).collect())
    }

    /// Returns the port on which to wait for the browser. Zero stands for any free port.
    pub fn callback_port(&self) -> Result<u16, Fault> {
        let Some(port) = &self.callback_port else { return Ok(0) };
        port.get()?.parse().map_err(|_| Fault::failed("`oauth.callbackPort` is not a port", "use a number up to 65535"))
    }
}
