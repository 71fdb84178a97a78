//! awk's built-in functions. Positions and lengths are counted in characters, not bytes.

use std::ops::Range;

use super::array::SharedArray;
use super::expression::Assignable;
use super::flow::{AwkResult, check_length, checked_text};
use super::machine::{AwkMachine, VariableSlot};
use super::printf::sprintf;
use super::statement::sort_entries;
use super::syntax::tree::Expr;
use super::value::AwkValue;

impl AwkMachine<'_> {
    /// Calls a built-in function. Those that take a pattern, an array or an assignment target are handled here, because
    /// they need their arguments unevaluated. The others go to `scalar_function`.
    pub fn builtin(&mut self, name: &str, arguments: &[Expr]) -> AwkResult<AwkValue> {
        match (name, arguments) {
            ("length", [Expr::Variable(name)]) if let Some(VariableSlot::Array(array)) = self.slot(name) => {
                Ok(array.borrow().len().into())
            }
            ("isarray", [Expr::Variable(name)]) => Ok(matches!(self.slot(name), Some(VariableSlot::Array(_))).into()),
            ("split", [text, array, separator @ ..]) => {
                let text = self.evaluate_text(text)?;
                let source = separator.first().map(|given| self.pattern_source(given)).transpose()?;
                let parts = self.split(
                    &text,
                    &source.unwrap_or_else(|| self.variable_text("FS")),
                    matches!(separator, [Expr::Regex(..), ..]),
                )?;
                Ok(self.array_named(array)?.borrow_mut().fill(parts).into())
            }
            ("sub" | "gsub", [pattern, replacement, target @ ..]) => {
                self.substitute(name == "gsub", pattern, replacement, target.first())
            }
            ("gensub", [pattern, replacement, which, target @ ..]) => {
                self.gensub(pattern, replacement, which, target.first())
            }
            ("match", [text, pattern, array @ ..]) => self.match_function(text, pattern, array.first()),
            ("asort" | "asorti", [source, rest @ ..]) => {
                let by_key = name == "asorti";
                let mut entries = self.array_named(source)?.borrow().entries();
                let order = rest.get(1).map(|order| self.evaluate_text(order)).transpose()?;
                sort_entries(&mut entries, order.as_deref().unwrap_or(if by_key { "@ind_str" } else { "@val_type" }))?;
                let sorted = entries.into_iter().map(|(key, value)| if by_key { AwkValue::Text(key) } else { value });
                Ok(self.array_named(rest.first().unwrap_or(source))?.borrow_mut().fill(sorted).into())
            }
            _ => self.evaluate_all(arguments).and_then(|values| self.scalar_function(name, &values)),
        }
    }

    fn scalar_function(&mut self, name: &str, values: &[AwkValue]) -> AwkResult<AwkValue> {
        Ok(match (name, values) {
            ("length", []) => self.record.text.chars().count().into(),
            ("length", [text]) => self.text(text).chars().count().into(),
            ("substr", [text, start, length @ ..]) => {
                let skipped = (start.number() as usize).saturating_sub(1);
                let length = length.first().map_or(usize::MAX, |length| length.number() as usize);
                AwkValue::Text(self.text(text).chars().skip(skipped).take(length).collect::<String>().into())
            }
            ("index", [text, part]) => {
                let fold =
                    |value| if self.ignores_case() { self.text(value).to_lowercase().into() } else { self.text(value) };
                let text = fold(text);
                text.find(&*fold(part)).map_or(0, |at| char_position(&text, at)).into()
            }
            ("tolower", [text]) => AwkValue::Text(self.text(text).to_lowercase().into()),
            ("toupper", [text]) => AwkValue::Text(self.text(text).to_uppercase().into()),
            ("sprintf", [format, rest @ ..]) => {
                AwkValue::Text(checked_text(sprintf(&self.text(format), rest, &self.variable_text("CONVFMT"))?)?)
            }
            ("system", [command]) => AwkValue::Number(self.system(&self.text(command), Vec::new())?),
            ("close", [name]) => AwkValue::Number(self.close(&self.text(name))?),
            ("fflush", _) => false.into(),
            ("strtonum", [text]) => {
                let hexadecimal =
                    self.text(text).to_lowercase().strip_prefix("0x").and_then(|hex| u64::from_str_radix(hex, 16).ok());
                AwkValue::Number(hexadecimal.map_or(text.number(), |number| number as f64))
            }
            ("systime", []) => AwkValue::Number(jiff::Timestamp::now().as_second() as f64),
            ("srand", seed) => {
                let seed = seed.first().map_or(jiff::Timestamp::now().as_second() as u64, |seed| seed.number() as u64);
                AwkValue::Number(std::mem::replace(&mut self.seed, seed) as f64)
            }
            ("rand", []) => {
                self.seed = self.seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
                AwkValue::Number((self.seed >> 11) as f64 / (1_u64 << 53) as f64)
            }
            ("atan2", [y, x]) => AwkValue::Number(y.number().atan2(x.number())),
            ("int", [x]) => AwkValue::Number(x.number().trunc()),
            ("sqrt", [x]) => AwkValue::Number(x.number().sqrt()),
            ("exp", [x]) => AwkValue::Number(x.number().exp()),
            ("log", [x]) => AwkValue::Number(x.number().ln()),
            ("sin", [x]) => AwkValue::Number(x.number().sin()),
            ("cos", [x]) => AwkValue::Number(x.number().cos()),
            _ => {
                return Err(format!(
                    "function `{name}' with {} is not defined",
                    jineng_text::counted(values.len(), "argument")
                )
                .into());
            }
        })
    }

    fn array_named(&mut self, expression: &Expr) -> AwkResult<SharedArray> {
        match expression {
            Expr::Variable(name) => self.array(name),
            _ => Err("expected the name of an array".into()),
        }
    }

    /// Implements `sub` and `gsub`.
    fn substitute(
        &mut self,
        replace_all: bool,
        pattern: &Expr,
        replacement: &Expr,
        target: Option<&Expr>,
    ) -> AwkResult<AwkValue> {
        let source = self.pattern_source(pattern)?;
        let replacement = self.evaluate_text(replacement)?;
        let place = target.map_or(Ok(Assignable::Field(0)), |target| self.resolve_target(target))?;
        let text = self.load(&place).map(|value| self.text(&value))?;
        let pattern = self.pattern(&source)?;
        let found = if replace_all {
            pattern.find_all(text.as_bytes())?
        } else {
            Vec::from_iter(pattern.find(text.as_bytes(), 0)?)
        };
        if !found.is_empty() {
            self.store(&place, replace(&text, &found, &replacement, |_| Vec::new())?)?;
        }
        Ok(found.len().into())
    }

    fn gensub(
        &mut self,
        pattern: &Expr,
        replacement: &Expr,
        which: &Expr,
        target: Option<&Expr>,
    ) -> AwkResult<AwkValue> {
        let source = self.pattern_source(pattern)?;
        let replacement = self.evaluate_text(replacement)?;
        let which = self.evaluate(which)?;
        let text = target.map_or(Ok(self.record.text.clone()), |target| self.evaluate_text(target))?;
        let pattern = self.pattern(&source)?;
        let mut found = pattern.find_all(text.as_bytes())?;
        if !self.text(&which).starts_with(['g', 'G']) {
            found = Vec::from_iter(found.into_iter().nth((which.number() as usize).saturating_sub(1)));
        }
        replace(&text, &found, &replacement, |whole| pattern.groups(&text, whole))
    }

    /// Implements `match`, which also sets `RSTART` and `RLENGTH`.
    fn match_function(&mut self, text: &Expr, pattern: &Expr, array: Option<&Expr>) -> AwkResult<AwkValue> {
        let text = self.evaluate_text(text)?;
        let source = self.pattern_source(pattern)?;
        let pattern = self.pattern(&source)?;
        let found = pattern.find(text.as_bytes(), 0)?;
        let measure = |range: &Range<usize>| (char_position(&text, range.start), text[range.clone()].chars().count());
        if let Some(array) = array {
            let array = self.array_named(array)?;
            let separator = self.variable_text("SUBSEP");
            let mut array = array.borrow_mut();
            array.fill([]);
            let groups = found.iter().flat_map(|whole| pattern.groups(&text, whole.clone())).enumerate();
            for (index, group) in groups.filter_map(|(index, group)| Some((index, group?))) {
                array.set(format!("{index}{separator}start").into(), measure(&group).0.into());
                array.set(format!("{index}{separator}length").into(), measure(&group).1.into());
                array.set(index.to_string().into(), AwkValue::Input(text[group].into()));
            }
        }
        let (start, length) = found.as_ref().map(measure).map_or((0, -1.0), |(start, length)| (start, length as f64));
        self.set("RLENGTH", AwkValue::Number(length))?;
        self.set("RSTART", start.into()).map(|()| start.into())
    }
}

/// Converts a byte offset to a character position, counted from 1.
fn char_position(text: &str, byte: usize) -> usize {
    text[..byte].chars().count() + 1
}

/// Replaces each range in `found` with `template`. In the template, `&` stands for the match. `\1` stands for a capture
/// group, if `groups` returns any.
fn replace(
    text: &str,
    found: &[Range<usize>],
    template: &str,
    groups: impl Fn(Range<usize>) -> Vec<Option<Range<usize>>>,
) -> AwkResult<AwkValue> {
    let mut out = String::new();
    let mut copied = 0;
    for whole in found {
        out += &text[std::mem::replace(&mut copied, whole.end)..whole.start];
        let groups = groups(whole.clone());
        let mut characters = template.chars().peekable();
        while let Some(character) = characters.next() {
            let is_special = |next: &char| {
                character == '\\' && (matches!(next, '&' | '\\') || next.is_ascii_digit() && !groups.is_empty())
            };
            match (character, characters.next_if(is_special)) {
                (_, Some(digit @ '0'..='9')) => {
                    out += groups.get(digit as usize - '0' as usize).cloned().flatten().map_or("", |group| &text[group])
                }
                (_, Some(escaped)) => out.push(escaped),
                ('&', None) => out += &text[whole.clone()],
                _ => out.push(character),
            }
            check_length(out.len())?;
        }
    }
    checked_text(out + &text[copied..]).map(AwkValue::Text)
}
