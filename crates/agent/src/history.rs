//! The messages of a conversation, and which of them are dropped when the model's context is full.

use jineng_text::tokens;

use crate::message::Message;

const TRIMMED: &str = "[Left out to save room. Call again if it is still needed.]";

#[derive(Debug, Default)]
pub(crate) struct History(pub Vec<Message>);

impl History {
    /// Returns its size in tokens.
    pub fn size(&self) -> usize {
        self.0.iter().map(Message::size).sum()
    }

    /// Returns whether a skill's content is still there for the model to read.
    pub fn shows(&self, content: &str) -> bool {
        self.0.iter().any(|message| match message {
            Message::User { skill, .. } => skill.as_deref() == Some(content),
            Message::Model(_) => false,
            Message::Results(results) => results.iter().any(|result| result.text == content),
        })
    }

    /// Shortens it to `room` tokens, and returns whether that was possible. It frees more than it must, because each change
    /// to earlier messages invalidates the server's cache.
    pub fn fit(&mut self, room: usize) -> bool {
        let mut size = self.size();
        if size <= room {
            return true;
        }
        // Signed thinking is valid only with the history for which it was signed.
        for message in &mut self.0 {
            if let Message::Model(reply) = message {
                reply.thinking.clear();
            }
        }
        let goal = room * 2 / 3;
        // Old tool output is dropped first, then old turns, and only then the instructions that the model is following.
        for keeps_skills in [true, false] {
            let older = self.0.len().saturating_sub(1);
            for result in self.0.iter_mut().take(older).flat_map(Message::results) {
                if size > goal
                    && (result.text.len() > TRIMMED.len() || !result.images.is_empty())
                    && !(keeps_skills && result.text.starts_with("<skill_content"))
                {
                    size = (size + tokens::count(TRIMMED)).saturating_sub(result.size());
                    result.images.clear();
                    result.text = TRIMMED.into();
                }
            }
            while let Some(next) = self
                .0
                .iter()
                .skip(1)
                .position(|message| matches!(message, Message::User { .. }))
                .filter(|_| size > room)
            {
                size = size.saturating_sub(self.0.drain(..=next).map(|message| message.size()).sum());
            }
            if size <= room {
                return true;
            }
        }
        for result in self.0.iter_mut().flat_map(Message::results).filter(|result| !result.images.is_empty()) {
            result.images.clear();
            result.text += "\n[The images do not fit the context, and are left out.]";
        }
        if let excess @ 1.. = self.size().saturating_sub(room) {
            self.cut_latest(excess);
        }
        self.size() <= room
    }

    /// Cuts the latest tool results by `excess` tokens in all.
    fn cut_latest(&mut self, excess: usize) {
        const CUT: &str = "\n[Cut to fit the context. Ask for less at once.]";
        let latest = self.0.last_mut().map(Message::results).unwrap_or_default();
        let total: usize = latest.iter().map(|result| tokens::count(&result.text)).sum();
        let share = (total.saturating_sub(excess) / latest.len().max(1)).saturating_sub(2 * tokens::count(CUT));
        for result in latest.iter_mut().filter(|result| !tokens::fits(&result.text, share)) {
            result.text = format!("{}{CUT}", tokens::head(&result.text, share));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::message::{ModelReply, ToolResult};

    fn turn(question: &str, outputs: &[&str]) -> Vec<Message> {
        let step = |text: &&str| {
            [
                Message::Model(ModelReply::default()),
                Message::Results(vec![ToolResult { id: "1".into(), text: text.to_string(), images: Vec::new() }]),
            ]
        };
        [Message::User { skill: None, text: question.into() }]
            .into_iter()
            .chain(outputs.iter().flat_map(step))
            .collect()
    }

    #[test]
    fn old_output_goes_before_instructions_and_the_latest_output() {
        let [skill, old, new] =
            ["<skill_content>", "old", "new"].map(|start| format!("{start}{}", " word".repeat(300)));
        let mut history = History(turn("question", &[&skill, &old, &new]));
        assert!(history.fit(800));
        assert_eq!([&skill, &old, &new].map(|text| history.shows(text)), [true, false, true]);
    }

    #[test]
    fn old_turns_go_whole_and_one_huge_output_is_cut() {
        let long = "保险\n".repeat(1_000);
        let mut history = History([turn(&long, &["a"]), turn("now", &[&long])].concat());
        assert!(history.fit(300) && history.size() > 150);
        assert!(matches!(&history.0[..], [Message::User { text, .. }, _, _] if text == "now"));
        assert!(!History(turn(&long, &[])).fit(300));
    }
}
