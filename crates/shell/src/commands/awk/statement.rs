//! Statements.

use super::flow::{AwkResult, Jump, join};
use super::machine::AwkMachine;
use super::printf::sprintf;
use super::syntax::tree::{Expr, Stmt};
use super::value::{AwkText, AwkValue};

impl AwkMachine<'_> {
    pub fn execute(&mut self, statement: &Stmt) -> AwkResult {
        self.deeper(|machine| machine.statement(statement))
    }

    fn statement(&mut self, statement: &Stmt) -> AwkResult {
        match statement {
            Stmt::Expr(expression) => drop(self.evaluate(expression)?),
            Stmt::Block(statements) => statements.iter().try_for_each(|statement| self.execute(statement))?,
            Stmt::Print { is_formatted, arguments, redirect } => {
                let text = self.printed(arguments, *is_formatted)?;
                self.emit(&text, redirect.as_ref())?;
            }
            Stmt::If(test, then, _) if self.holds(test)? => self.execute(then)?,
            Stmt::If(_, _, otherwise) => otherwise.iter().try_for_each(|otherwise| self.execute(otherwise))?,
            Stmt::Loop { tests_first, condition, body, step } => {
                let mut is_free = !tests_first;
                while (std::mem::take(&mut is_free) || condition.as_ref().map_or(Ok(true), |test| self.holds(test))?)
                    && self.turn(body)?
                {
                    step.iter().try_for_each(|step| self.evaluate(step).map(drop))?;
                }
            }
            Stmt::ForIn(variable, array, body) => {
                for key in self.keys(array)? {
                    self.set(variable, AwkValue::Text(key))?;
                    if !self.turn(body)? {
                        break;
                    }
                }
            }
            Stmt::Delete(array, indices) if indices.is_empty() => drop(self.array(array)?.borrow_mut().fill([])),
            Stmt::Delete(array, indices) => {
                let key = self.key(indices)?;
                self.array(array)?.borrow_mut().remove(&key);
            }
            Stmt::Break => return Err(Jump::Break),
            Stmt::Continue => return Err(Jump::Continue),
            Stmt::Next => return Err(Jump::Next),
            Stmt::NextFile => return Err(Jump::NextFile),
            Stmt::Return(value) => {
                return Err(Jump::Return(value.as_ref().map_or(Ok(AwkValue::Unset), |value| self.evaluate(value))?));
            }
            Stmt::Exit(code) => {
                if let Some(code) = code {
                    self.exit_code = self.evaluate(code)?.number() as i32 & 0xFF;
                }
                return Err(Jump::Exit);
            }
        }
        Ok(())
    }

    fn printed(&mut self, arguments: &[Expr], is_formatted: bool) -> AwkResult<String> {
        let line = match (&self.evaluate_all(arguments)?[..], is_formatted) {
            ([format, values @ ..], true) => return Ok(sprintf(&self.text(format), values, &self.setting("CONVFMT"))?),
            ([], _) => self.record.text.clone(),
            (values, _) => {
                let format = self.setting("OFMT");
                join(&values.iter().map(|value| value.text(&format)).collect::<Vec<_>>(), &self.setting("OFS"))?
            }
        };
        Ok([line, self.setting("ORS")].concat())
    }

    /// One turn of a loop. Returns whether the loop goes on.
    fn turn(&mut self, body: &Stmt) -> AwkResult<bool> {
        match self.execute(body) {
            Ok(()) | Err(Jump::Continue) => Ok(true),
            Err(Jump::Break) => Ok(false),
            Err(other) => Err(other),
        }
    }

    /// An array's keys, in the order that `PROCINFO["sorted_in"]` names.
    fn keys(&mut self, array: &str) -> AwkResult<Vec<AwkText>> {
        let mut entries = self.array(array)?.borrow().entries();
        let order = self.array("PROCINFO")?.borrow().get("sorted_in").map(|order| order.text(""));
        sort(&mut entries, order.as_deref().unwrap_or("@unsorted"))?;
        Ok(entries.into_iter().map(|(key, _)| key).collect())
    }
}

/// Sorts by one of gawk's named orders, such as `@val_num_desc`.
pub(super) fn sort(entries: &mut [(AwkText, AwkValue)], order: &str) -> AwkResult {
    let number = |key: &AwkText| AwkValue::Text(key.clone()).number();
    match order.trim_end_matches("_asc").trim_end_matches("_desc") {
        "@unsorted" | "" => {}
        "@ind_str" => entries.sort_by(|a, b| a.0.cmp(&b.0)),
        "@ind_num" => entries.sort_by(|a, b| number(&a.0).total_cmp(&number(&b.0)).then(a.0.cmp(&b.0))),
        "@val_str" => entries.sort_by(|a, b| a.1.text("%.6g").cmp(&b.1.text("%.6g")).then(a.0.cmp(&b.0))),
        "@val_num" => entries.sort_by(|a, b| a.1.number().total_cmp(&b.1.number()).then(a.0.cmp(&b.0))),
        "@val_type" => entries.sort_by(|a, b| a.1.rank(&b.1).then(a.0.cmp(&b.0))),
        _ => return Err(format!("`{order}' is not a sort order; try @ind_str_asc or @val_num_desc").into()),
    }
    if order.ends_with("_desc") {
        entries.reverse();
    }
    Ok(())
}
