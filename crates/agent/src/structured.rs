//! Reading the JSON that a model was asked to reply with.

use serde::de::DeserializeOwned;

/// Returns the last object of the wanted shape in a reply. Models put prose, reasoning and code fences around it.
pub fn json_in<T: DeserializeOwned>(reply: &str) -> Result<T, String> {
    let mut found = Err("the reply has no JSON object".into());
    let mut is_first = true;
    let mut rest = reply;
    while let Some(start) = rest.find('{') {
        let mut values = serde_json::Deserializer::from_str(&rest[start..]).into_iter::<serde_json::Value>();
        let Some(value) = values.next() else { break };
        let length = if value.is_ok() { values.byte_offset() } else { 1 };
        match value.and_then(serde_json::from_value) {
            Ok(wanted) => found = Ok(wanted),
            Err(error) if is_first => found = Err(format!("the reply is not the JSON that was asked for: {error}")),
            Err(_) => {}
        }
        is_first = false;
        rest = &rest[start + length..];
    }
    found
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    #[test]
    fn the_last_object_counts_whatever_is_around_it() {
        let read = json_in::<BTreeMap<String, u8>>;
        let reply = "<think>形如 {a} 或 {\"n\": 1}</think>\n```json\n{\"n\": 2}\n```\nDone {:";
        assert_eq!(read(reply), Ok(BTreeMap::from([("n".into(), 2)])));
        assert!(read("{\"n\": \"two\"}").unwrap_err().contains("invalid type") && read("Yes.").is_err());
    }
}
