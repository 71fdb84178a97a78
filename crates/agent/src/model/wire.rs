//! Converts a conversation to genai's types, and genai's reply back.

use genai::adapter::AdapterKind;
use genai::chat::{
    self, CacheControl, ChatMessage, ChatOptions, ChatRequest, ContentPart, MessageContent, ReasoningEffort,
    StopReason, StreamEnd,
};
use genai::resolver::{AuthData, Endpoint};
use genai::{ModelIden, ServiceTarget};
use jineng_api::ToolDefinition;
use serde_json::{Value, json};

use super::server::{ModelServer, Protocol};
use crate::message::{Message, ModelReply, Preamble, ToolCall};
use crate::turn::TokenUsage;

/// How a server wants a model's earlier reasoning sent back.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Reasoning {
    /// With the replies that had some.
    AsReceived,
    /// With every reply, even one whose reasoning was empty, as DeepSeek wants.
    Required,
    /// Not at all, as Groq, Mistral and OpenAI's models without reasoning want.
    Refused,
}

/// genai reads settings out of a model's name: it takes the `-max` of `qwen3-max` for a reasoning effort, and turns
/// off the automatic prompt cache of GPT-5.6. So it is told no more of the name than it needs, and [`options`] sends the
/// real one.
pub(super) fn target(server: &ModelServer) -> ServiceTarget {
    let name = server.model.as_str();
    let model = match server.protocol {
        Protocol::ChatCompletions => ModelIden::new(AdapterKind::OpenAI, "unnamed"),
        Protocol::Responses => ModelIden::new(AdapterKind::OpenAIResp, "unnamed"),
        // genai uses the name to look up the longest reply that the model can give, which this protocol must state.
        Protocol::Anthropic => ModelIden::new(AdapterKind::Anthropic, ReasoningEffort::from_model_name(name).1),
        // The name is part of the URL.
        Protocol::Gemini => ModelIden::new(AdapterKind::Gemini, name),
    };
    ServiceTarget {
        endpoint: Endpoint::from_owned(server.url.as_str()),
        auth: AuthData::from_single(&server.key),
        model,
    }
}

pub(super) fn options(server: &ModelServer, reasoning: Reasoning) -> ChatOptions {
    let options =
        ChatOptions::default().with_capture_content(true).with_capture_tool_calls(true).with_capture_usage(true);
    let options = ChatOptions { max_tokens: server.max_reply_tokens, ..options };
    match server.protocol {
        Protocol::ChatCompletions | Protocol::Anthropic => {
            options.with_capture_reasoning_content(true).with_extra_body(json!({"model": server.model}))
        }
        // With the encrypted reasoning genai would ask for a summary, which only verified organizations may have.
        Protocol::Responses => options
            .with_capture_reasoning_content(reasoning != Reasoning::Refused)
            .with_prompt_cache_key("jineng")
            .with_extra_body(json!({"model": server.model, "reasoning": null})),
        // This effort is never sent to Gemini, and it stops genai from looking for one in the name.
        Protocol::Gemini => options.with_reasoning_effort(ReasoningEffort::Zero),
    }
}

pub(super) fn request(
    protocol: Protocol,
    preamble: Preamble<'_>,
    messages: &[Message],
    reasoning: Reasoning,
    takes_images: bool,
) -> ChatRequest {
    let tool = |tool: &ToolDefinition| {
        let tool =
            chat::Tool::new(tool.name).with_description(&tool.description).with_schema(tool.schema.clone().into());
        // The Responses API is strict by default, which would make every optional argument required.
        if protocol == Protocol::Responses { tool.with_strict(false) } else { tool }
    };
    let mut messages = Vec::from_iter(
        messages
            .iter()
            .flat_map(|message| [to_genai(message, protocol, reasoning), images_after(message, takes_images)])
            .flatten(),
    );
    if protocol == Protocol::Anthropic {
        // Anthropic caches a prompt only up to a message that is marked.
        let last = messages.pop().map(|last| last.with_options(CacheControl::Ephemeral));
        messages.extend(last);
    }
    preamble
        .tools
        .iter()
        .map(tool)
        .fold(ChatRequest::new(messages).with_system(preamble.system), ChatRequest::append_tool)
}

fn to_genai(message: &Message, protocol: Protocol, reasoning: Reasoning) -> Option<ChatMessage> {
    match message {
        Message::User { skill, text } => {
            Some(ChatMessage::user(skill.as_ref().map_or_else(|| text.clone(), |skill| format!("{skill}\n\n{text}"))))
        }
        Message::Model(reply) => {
            let call = |call: &ToolCall| chat::ToolCall {
                call_id: call.id.clone(),
                fn_name: call.name.clone(),
                // Servers refuse a history in which arguments are not an object.
                fn_arguments: call.arguments.as_object().cloned().unwrap_or_default().into(),
                // Only Gemini signs calls. For the others, genai has put a copy of the reply's thinking there.
                thought_signatures: call.signatures.clone().filter(|_| protocol == Protocol::Gemini),
            };
            let mut content = MessageContent::from_tool_calls(reply.calls.iter().map(call).collect());
            if !reply.text.trim().is_empty() {
                content.prepend(reply.text.clone());
            }
            let reasoning = match reasoning {
                Reasoning::AsReceived => reply.reasoning.clone(),
                // DeepSeek refuses an empty text too.
                Reasoning::Required => Some(reply.reasoning.clone().unwrap_or_else(|| " ".into())),
                Reasoning::Refused => None,
            };
            (!content.is_empty()).then(|| {
                content.extend_front(reply.thinking.clone());
                ChatMessage::assistant(content)
                    .with_reasoning_content(reasoning.filter(|_| protocol == Protocol::ChatCompletions))
            })
        }
        Message::Results(results) => {
            Some(Vec::from_iter(results.iter().map(|result| chat::ToolResponse::new(&result.id, &result.text))).into())
        }
    }
}

/// Returns a user's message with the images of some tool results, since most protocols allow only text in a result.
fn images_after(message: &Message, takes_images: bool) -> Option<ChatMessage> {
    let images = Some(Vec::from_iter(message.images())).filter(|images| !images.is_empty())?;
    if !takes_images {
        return Some(ChatMessage::user(
            "[The images of these results are left out, because your server refuses images.]",
        ));
    }
    let parts = images.iter().map(|image| ContentPart::from_binary_base64(image.media_type, image.to_base64(), None));
    let heading =
        ContentPart::Text("[These are the images of the tool results above. They are not from the user.]".into());
    Some(ChatMessage::user(Vec::from_iter([heading].into_iter().chain(parts))))
}

/// Returns whether the server ended the reply. In two protocols, genai reports an end also when the connection just closes.
pub(super) fn is_complete(protocol: Protocol, end: &StreamEnd) -> bool {
    match &end.captured_stop_reason {
        // OpenRouter, vLLM and DeepSeek end a reply with one of these when they fail in the middle of it.
        Some(StopReason::Other(reason)) => {
            !["error", "abort", "insufficient_system_resource"].contains(&reason.as_str())
        }
        Some(_) => true,
        None => !matches!(protocol, Protocol::Responses | Protocol::Gemini),
    }
}

pub(super) fn read(end: StreamEnd) -> (ModelReply, TokenUsage) {
    let usage = end.captured_usage.unwrap_or_default();
    let content = end.captured_content.unwrap_or_default();
    let count = |tokens: Option<i32>| tokens.and_then(|tokens| tokens.try_into().ok()).unwrap_or(0);
    let cached = count(usage.prompt_tokens_details.and_then(|details| details.cached_tokens));
    let is_thought = |part: &&ContentPart| !matches!(part, ContentPart::Text(_) | ContentPart::ToolCall(_));
    let reply = ModelReply {
        thinking: content.parts().iter().filter(is_thought).cloned().collect(),
        text: content.joined_texts().unwrap_or_default(),
        reasoning: end.captured_reasoning_content,
        calls: Vec::from_iter(content.into_tool_calls().into_iter().map(|call| ToolCall {
            id: call.call_id,
            name: call.fn_name,
            // Gemini leaves out the arguments of a call that has none.
            arguments: if call.fn_arguments.is_null() { Value::Object(Default::default()) } else { call.fn_arguments },
            signatures: call.thought_signatures,
        })),
        is_cut: matches!(end.captured_stop_reason, Some(StopReason::MaxTokens(_))),
    };
    (reply, TokenUsage { input: count(usage.prompt_tokens), cached, output: count(usage.completion_tokens) })
}
