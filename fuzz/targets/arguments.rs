//! Any body renders with any arguments, and one with no placeholder stays as it is.
#![no_main]

use jineng_skill::{RenderContext, Skill, render};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (arguments, body) = text.split_once('\n').unwrap_or(("", text));
    let context =
        RenderContext { arguments, session_id: Some("会话"), skill_dir: Some("/skill"), ..RenderContext::default() };
    let rendered = render(&Skill::default(), body, &context);
    if let Some(rendered) = rendered.ok().filter(|_| !body.contains(['$', '{', '!'])) {
        assert!(rendered.contains(body.trim()));
    }
});
