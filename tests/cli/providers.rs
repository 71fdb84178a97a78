//! The agent against stand-ins that each enforce the rule of one provider.

use serde_json::{Value, json};

use crate::model::{chunk, events, says};
use crate::stand_in::{Asked, Reply, StandIn};
use crate::world::World;

fn world_with(provider: &str, name: &str, server: &StandIn) -> World {
    let world = World::new();
    let url = &server.url;
    world.config(format!("[model]\nprovider = '{provider}'\nname = '{name}'\nurl = '{url}/v1'\nkey = 'k-123456'"));
    world.skill("notes", "Keeps notes.", "").bundled("notes/long.md", "line of words\n".repeat(1_500));
    world
}

fn refusal(message: &str) -> Reply {
    Reply::new(400, json!({"error": {"message": message}}).to_string())
}

fn data(all: impl IntoIterator<Item = Value>) -> Reply {
    events(all.into_iter().map(|event| format!("data: {event}")))
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

#[test]
fn a_models_name_reaches_the_server_as_written() {
    for name in ["qwen3-max", "mistral-medium", "o4-mini-high", "team::model", "gpt-5.6"] {
        let server = StandIn::start(move |asked| match asked.json()["model"] == name {
            true => says("hi"),
            false => Reply::new(404, "there is no such model"),
        });
        let ran = World::new().run(&["ask", "hello", "--model", name, "--base-url", &server.url]);
        assert_eq!(ran.out, "hi\n", "{name}: {}", ran.err);
        let request = server.asked()[0].json();
        assert_eq!([&request["reasoning_effort"], &request["prompt_cache_options"]], [&Value::Null; 2]);
    }
}

#[test]
fn the_other_protocols_leave_a_name_alone_too() {
    let request = |provider| {
        let server = StandIn::start(|_| Reply::new(404, "there is no such model"));
        world_with(provider, "qwen3-max", &server).run(&["ask", "hello"]).says(1, "no such model");
        server.asked().remove(0)
    };
    for provider in ["openai-responses", "anthropic"] {
        let body = request(provider).json();
        assert_eq!(
            [&body["model"], &body["reasoning"], &body["thinking"]],
            [&json!("qwen3-max"), &Value::Null, &Value::Null]
        );
    }
    let asked = request("gemini");
    assert_eq!(asked.path, "/v1/models/qwen3-max:streamGenerateContent?alt=sse");
    assert_eq!(asked.json()["generationConfig"], Value::Null);
}

#[test]
fn deepseek_gets_reasoning_back_with_each_call_even_if_it_gave_none() {
    let reasoning = |asked: &Asked| -> Vec<Value> {
        let request = asked.json();
        let replies = items(&request["messages"]).iter().filter(|message| message["role"] == "assistant");
        replies.map(|message| message["reasoning_content"].clone()).collect()
    };
    let server = StandIn::start(move |asked| {
        let sent = reasoning(asked);
        if sent.iter().any(|text| text.as_str().is_none_or(str::is_empty)) {
            return refusal("The `reasoning_content` in the thinking mode must be passed back to the API.");
        }
        let Some(thought) = ["hm", "", ""].get(sent.len()).copied() else { return says("done") };
        let function =
            json!({"name": "search_skills", "arguments": json!({"query": sent.len().to_string()}).to_string()});
        let call = json!({"tool_calls": [{"index": 0, "id": "c", "function": function}]});
        events([chunk(json!({"reasoning_content": thought})), chunk(call), "data: [DONE]".into()])
    });
    assert_eq!(world_with("openai", "deepseek-v4-pro", &server).run(&["ask", "hello"]).out, "done\n");
    // Only one request was refused.
    assert_eq!(server.asked().len(), 5);
    assert_eq!(reasoning(&server.asked()[4]), ["hm", " ", " "]);
}

#[test]
fn a_server_that_keeps_complaining_of_reasoning_is_asked_only_once_more() {
    let server = StandIn::start(|_| refusal("The `reasoning_content` must be passed back."));
    world_with("openai", "deepseek-v4-pro", &server).run(&["ask", "hello"]).says(1, "must be passed back");
    assert_eq!(server.asked().len(), 2);
}

/// A reply of the Responses API.
fn response(output: Value, cached: usize) -> Reply {
    let done = items(&output).iter().zip(0..).map(|(item, at)| match item["content"][0]["text"].as_str() {
        Some(text) => json!({"type": "response.output_text.delta", "delta": text}),
        None => json!({"type": "response.output_item.done", "output_index": at, "item": item}),
    });
    let usage = json!({"input_tokens": 100, "input_tokens_details": {"cached_tokens": cached}, "output_tokens": 7});
    let response = json!({"id": "r", "status": "completed", "model": "m", "output": output, "usage": usage});
    data(done.chain([json!({"type": "response.completed", "response": response})]))
}

fn message(text: &str) -> Value {
    json!([{"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}])
}

/// GPT-5.6 takes tools only through the Responses API. Unless told to cache explicitly, it caches each request, and
/// reads that cache for a request that starts with the same content.
fn gpt() -> StandIn {
    let mut cache = Value::Null;
    StandIn::start(move |asked| {
        let request = asked.json();
        if asked.path != "/v1/responses" {
            return refusal(
                "Function tools with reasoning_effort are not supported for gpt-5.6 in /v1/chat/completions. To use \
                function tools, use /v1/responses or set reasoning_effort to 'none'.",
            );
        }
        if !request["reasoning"]["summary"].is_null() {
            return refusal("Your organization must be verified to generate reasoning summaries.");
        }
        let is_cached = ["instructions", "tools", "prompt_cache_key"].iter().all(|key| cache[key] == request[key])
            && items(&request["input"]).starts_with(items(&cache["input"]));
        if request["prompt_cache_options"]["mode"] != "explicit" {
            cache = request.clone();
        }
        let sealed = (request["include"] == json!(["reasoning.encrypted_content"])).then_some("sealed");
        let output = match items(&request["input"]).len() {
            1 => json!([
                {"type": "reasoning", "summary": [], "encrypted_content": sealed},
                {"type": "function_call", "call_id": "c1", "name": "load_skill", "arguments": r#"{"skill":"notes"}"#},
            ]),
            _ => message("done"),
        };
        response(output, if is_cached { 90 } else { 0 })
    })
}

#[test]
fn openai_calls_tools_through_the_responses_api_and_reads_its_cache() {
    let server = gpt();
    let turn = world_with("openai-responses", "gpt-5.6", &server).json(&["ask", "hello"]);
    assert_eq!(turn["answer"], "done", "{turn}");
    assert_eq!(turn["tokens"], json!({"input": 200, "cached": 90, "output": 14}));
    let request = server.asked()[1].json();
    let input = &request["input"];
    assert_eq!(input[1], json!({"type": "reasoning", "encrypted_content": "sealed", "summary": []}));
    assert_eq!([&input[2]["call_id"], &input[3]["call_id"]], ["c1"; 2]);
    assert!(input[3]["output"].as_str().unwrap().starts_with("<skill_content"));
    assert_eq!([&request["store"], &request["tools"][0]["strict"]], [false; 2]);
}

#[test]
fn a_model_that_refuses_chat_completions_is_met_with_the_way_out() {
    let server = gpt();
    world_with("openai", "gpt-5.6", &server).run(&["ask", "hello"]).says(1, r#"provider = "openai-responses""#);
}

#[test]
fn an_openai_model_without_reasoning_is_not_asked_for_it_again() {
    let server = StandIn::start(|asked| match asked.json().get("include") {
        Some(_) => refusal("Encrypted content is not supported with this model."),
        None => response(message("hi"), 0),
    });
    assert_eq!(world_with("openai-responses", "gpt-4.1", &server).run(&["ask", "hello"]).out, "hi\n");
}

#[test]
fn an_overflow_that_is_reported_inside_a_stream_is_not_sent_again_unchanged() {
    let error = json!({"type": "error", "message": "Your input exceeds the context window of this model."});
    let server = StandIn::start(move |_| data([error.clone()]));
    world_with("openai-responses", "gpt-5.6", &server).run(&["ask", "hello"]).says(1, "set `context`");
    assert_eq!(server.asked().len(), 1);
}

fn candidate(parts: Value) -> Value {
    json!({"candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}]})
}

#[test]
fn gemini_gets_each_calls_signature_back_even_after_the_history_is_shortened() {
    let server = StandIn::start(|asked| {
        let request = asked.json();
        let steps = Vec::from_iter(items(&request["contents"]).iter().filter(|content| content["role"] == "model"));
        for (step, at) in steps.iter().zip(0..) {
            let first_call = items(&step["parts"]).iter().find(|part| part.get("functionCall").is_some()).unwrap();
            if first_call["thoughtSignature"] != format!("signature-{at}") {
                return refusal("Function call is missing a thought_signature in functionCall parts.");
            }
        }
        let read = json!({"name": "read_skill_files", "args": {"skill": "notes", "paths": ["long.md"]}});
        let search = json!({"name": "search_skills", "args": {"query": "notes"}});
        data([candidate(match steps.len() {
            0 => json!([{"functionCall": read, "thoughtSignature": "signature-0"}, {"functionCall": search}]),
            1 => json!([{"text": "Next."}, {"functionCall": search, "thoughtSignature": "signature-1"}]),
            _ if asked.body.contains("line of words") => {
                return refusal("The input token count (9000) exceeds the maximum number of tokens allowed (8000).");
            }
            _ => json!([{"text": "done"}]),
        })])
    });
    let turn = world_with("gemini", "gemini-3-pro", &server).json(&["ask", "hello"]);
    assert_eq!(turn["answer"], "done", "{turn}");
    let asked = server.asked();
    assert_eq!((asked.len(), asked[3].header("x-goog-api-key")), (4, Some("k-123456")));
    let results = &asked[3].json()["contents"][2]["parts"];
    assert_eq!([0, 1].map(|at| &results[at]["functionResponse"]["name"]), ["read_skill_files", "search_skills"]);
}

#[test]
fn a_stream_that_closes_before_its_end_is_not_taken_for_an_answer() {
    let half = json!({"candidates": [{"content": {"parts": [{"text": "half"}]}}]});
    let gemini = [data([half]), data([candidate(json!([{"text": "whole"}]))])];
    let half = json!({"type": "response.output_text.delta", "delta": "half"});
    let openai = [data([half]), response(message("whole"), 0)];
    for (provider, replies) in [("gemini", gemini), ("openai-responses", openai)] {
        let mut replies = replies.into_iter();
        let server = StandIn::start(move |_| replies.next().unwrap());
        assert_eq!(world_with(provider, "any", &server).json(&["ask", "hello"])["answer"], "whole");
    }
}

/// Ollama answers a request that exceeds its context as it does any other. This one reads a long file, and then says
/// whether the request was cut.
fn ollama(context: usize, lists_models: bool) -> StandIn {
    StandIn::start(move |asked| {
        if asked.path == "/api/ps" {
            let other = json!({"name": "qwen3:0.6b", "context_length": 99_000});
            let loaded = json!({"models": [other, {"name": "qwen3:latest", "context_length": context}]});
            return if lists_models { Reply::json(loaded) } else { Reply::new(404, "not found") };
        }
        let arguments = json!({"skill": "notes", "paths": ["long.md"]}).to_string();
        let call = json!({"index": 0, "id": "c", "function": {"name": "read_skill_files", "arguments": arguments}});
        let delta = match items(&asked.json()["messages"]).len() {
            _ if asked.body.len() / 4 > context => json!({"content": "cut"}),
            2 => json!({"tool_calls": [call]}),
            _ => json!({"content": "whole"}),
        };
        let chunk = json!({"system_fingerprint": "fp_ollama", "choices": [{"index": 0, "delta": delta}]});
        events([format!("data: {chunk}"), "data: [DONE]".into()])
    })
}

#[test]
fn a_request_that_ollama_cuts_is_an_error_with_the_way_out_and_shows_no_answer() {
    let server = ollama(4_096, true);
    let request = "kiln ".repeat(4_000);
    let ran = world_with("openai", "qwen3", &server).run(&["ask", &request]);
    assert_eq!(ran.says(1, "a context of 4096 tokens").says(1, "OLLAMA_CONTEXT_LENGTH").out, "");
}

#[test]
fn the_history_is_kept_within_ollamas_context() {
    let server = ollama(8_192, true);
    assert_eq!(world_with("openai", "qwen3", &server).run(&["ask", "hello"]).out, "whole\n");
    let asked = server.asked();
    assert_eq!(
        Vec::from_iter(asked.iter().map(|asked| &asked.path)),
        ["/v1/chat/completions", "/api/ps", "/v1/chat/completions"]
    );
    assert!(asked[2].body.contains("Cut to fit the context"));
}

#[test]
fn an_ollama_that_does_not_tell_its_context_is_used_with_a_warning() {
    let server = ollama(32_000, false);
    let ran = world_with("openai", "qwen3", &server).run(&["ask", "hello"]);
    assert_eq!(ran.says(0, "OLLAMA_CONTEXT_LENGTH").out, "whole\n");
}
