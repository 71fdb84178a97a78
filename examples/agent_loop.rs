//! A complete agent: a model answers one request with the skills in a folder, and the user approves what they do.
//!
//! It works with any server of OpenAI's chat completions. Its key, if it needs one, is `$JINENG_API_KEY`.
//!
//! `cargo run --no-default-features --example agent_loop -- examples/skills http://localhost:11434/v1 qwen3 "REQUEST"`

use jineng::{ApprovalRequest, Caller, Jineng, TOOL_INSTRUCTIONS, Verdict};
use serde_json::{Value, json};

const MAX_STEPS: usize = 30;

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [folder, url, model, request] = &arguments[..] else {
        return Err("usage: agent_loop FOLDER URL MODEL REQUEST".into());
    };
    let key = std::env::var("JINENG_API_KEY").unwrap_or("none".into());
    #[allow(deprecated, reason = "this workspace builds reqwest with ring as its only provider of TLS")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let http = reqwest::Client::new();

    let session = Jineng::builder().skills(folder).open()?.session(Caller::Model).with_approver(ask_user);
    let tools = Vec::from_iter(session.tools().into_iter().map(|tool| {
        let function = json!({"name": tool.name, "description": tool.description, "parameters": tool.schema});
        json!({"type": "function", "function": function})
    }));
    // If one skill clearly fits, the model gets its instructions with the request.
    let skill = session.begin_turn(request, None)?.map(|skill| skill.content + "\n\n").unwrap_or_default();
    let mut messages = vec![
        json!({"role": "system", "content": TOOL_INSTRUCTIONS}),
        json!({"role": "user", "content": format!("{skill}{request}")}),
    ];

    for _ in 0..MAX_STEPS {
        let body = json!({"model": model, "messages": messages, "tools": tools});
        let response = http.post(format!("{url}/chat/completions")).bearer_auth(&key).json(&body).send().await?;
        let reply = response.error_for_status()?.json::<Value>().await?["choices"][0]["message"].clone();
        let calls = reply["tool_calls"].as_array().cloned().unwrap_or_default();
        if calls.is_empty() {
            println!("{}", reply["content"].as_str().ok_or("the model gave no answer")?);
            return Ok(());
        }
        messages.push(reply);
        for call in calls {
            let name = call["function"]["name"].as_str().unwrap_or_default().to_owned();
            let text = call["function"]["arguments"].as_str().unwrap_or_default();
            // Arguments that are not JSON are passed on as they are, and the model is told what is wrong with them.
            let arguments = serde_json::from_str(text).unwrap_or(json!(text));
            // A call blocks until the run ends, so it gets a thread of its own.
            let session = session.clone();
            let result = tokio::task::spawn_blocking(move || session.call_tool(&name, arguments)).await?;
            let content = result.map_or_else(|error| format!("Error: {error}"), |output| output.text);
            messages.push(json!({"role": "tool", "tool_call_id": call["id"], "content": content}));
        }
    }
    Err(format!("there is no answer after {MAX_STEPS} steps").into())
}

fn ask_user(request: &ApprovalRequest) -> Verdict {
    eprint!("{request}\nAllow it this once? [y/N] ");
    match std::io::stdin().lines().next() {
        Some(Ok(line)) if line.trim().eq_ignore_ascii_case("y") => Verdict::Once,
        _ => Verdict::No,
    }
}
