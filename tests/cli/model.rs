//! A model that says what a test has written for it, in OpenAI's streamed form.

use serde_json::{Value, json};

use crate::stand_in::{Asked, Reply, StandIn};
use crate::world::World;

pub struct Model(pub StandIn);

impl Model {
    /// It is added to the config, so that must be written first.
    pub fn start(world: &World, replies: Vec<Reply>) -> Self {
        let mut replies = replies.into_iter();
        Self::answering(world, move |_| replies.next().unwrap_or_else(|| Reply::new(400, "the script has ended")))
    }

    /// As [`Self::start`], for a model whose reply depends on the request.
    pub fn answering(world: &World, answer: impl FnMut(&Asked) -> Reply + Send + 'static) -> Self {
        let server = StandIn::start(answer);
        let before = world.text("home/.jineng/config.toml");
        world.config(format!(
            "{before}\n[model]\nname = 'scripted'\nurl = '{}/v1'\nkey = 'sk-stand-in-key'\n",
            server.url
        ));
        Self(server)
    }

    /// The last message of each request.
    pub fn read(&self) -> Vec<String> {
        let last = |request: Value| {
            request["messages"].as_array().unwrap().last().unwrap()["content"].as_str().unwrap().into()
        };
        self.0.asked().iter().map(|asked| last(asked.json())).collect()
    }

    /// Asserts that the last message of each request has these words.
    #[track_caller]
    pub fn was_told(&self, words: &[&str]) {
        let read = self.read();
        assert!(
            read.len() == words.len() && read.iter().zip(words).all(|(text, words)| text.contains(words)),
            "{read:#?}"
        );
    }
}

pub fn events(events: impl IntoIterator<Item = String>) -> Reply {
    Reply::new(200, events.into_iter().map(|event| event + "\n\n").collect::<String>())
        .header("Content-Type", "text/event-stream")
}

pub fn chunk(delta: Value) -> String {
    format!("data: {}", json!({"choices": [{"index": 0, "delta": delta}]}))
}

fn stream(deltas: Vec<Value>) -> Reply {
    let end = json!({"choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 100, "completion_tokens": 7}});
    events(deltas.into_iter().map(chunk).chain([format!("data: {end}"), "data: [DONE]".into()]))
}

pub fn says(text: &str) -> Reply {
    stream(text.chars().map(|character| json!({"content": character})).collect())
}

/// A text stands for arguments as they are, and any other value for its JSON.
pub fn calls(name: &str, arguments: Value) -> Reply {
    let start = json!({"tool_calls": [{"index": 0, "id": "c", "function": {"name": name, "arguments": ""}}]});
    let text = arguments.as_str().map_or_else(|| arguments.to_string(), Into::into);
    stream(vec![start, json!({"tool_calls": [{"index": 0, "function": {"arguments": text}}]})])
}

pub fn loads(skill: &str) -> Reply {
    calls("load_skill", json!({"skill": skill}))
}

pub fn uses(skill: &str, tool: &str, arguments: Value) -> Reply {
    calls("call_tool", json!({"skill": skill, "tool": tool, "arguments": arguments}))
}
