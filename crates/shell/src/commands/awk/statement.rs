//! Executes statements.

use super::flow::{AwkResult, Jump, join};
use super::machine::AwkMachine;
use super::printf::sprintf;
use super::syntax::tree::{Expr, Stmt};
use super::value::{AwkText, AwkValue};

impl AwkMachine<'_> {
    pub fn execute(&mut self, statement: &Stmt) -> AwkResult {
        self.with_limits(|machine| machine.statement(statement))
    }

    fn statement(&mut self, statement: &Stmt) -> AwkResult {
        match statement {
            Stmt::Expr(expression) => drop(self.evaluate(expression)?),
            Stmt::Block(statements) => statements.iter().try_for_each(|statement| self.execute(statement))?,
            Stmt::Print { is_formatted, arguments, redirect } => {
                let text = self.format_print(arguments, *is_formatted)?;
                self.emit(&text, redirect.as_ref())?;
            }
            Stmt::If(test, then, _) if self.evaluate_condition(test)? => self.execute(then)?,
            Stmt::If(_, _, otherwise) => otherwise.iter().try_for_each(|otherwise| self.execute(otherwise))?,
            Stmt::Loop { tests_first, condition, body, step } => {
                let mut skip_test = !tests_first;
                while (std::mem::take(&mut skip_test)
                    || condition.as_ref().map_or(Ok(true), |test| self.evaluate_condition(test))?)
                    && self.run_loop_body(body)?
                {
                    step.iter().try_for_each(|step| self.evaluate(step).map(drop))?;
                }
            }
            Stmt::ForIn(variable, array, body) => {
                for key in self.sorted_keys(array)? {
                    self.set(variable, AwkValue::Text(key))?;
                    if !self.run_loop_body(body)? {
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

    /// Returns the text that a `print` or `printf` statement writes.
    fn format_print(&mut self, arguments: &[Expr], is_formatted: bool) -> AwkResult<String> {
        let line = match (&self.evaluate_all(arguments)?[..], is_formatted) {
            ([format, values @ ..], true) => {
                return Ok(sprintf(&self.text(format), values, &self.variable_text("CONVFMT"))?);
            }
            ([], _) => self.record.text.clone(),
            (values, _) => {
                let format = self.variable_text("OFMT");
                join(&values.iter().map(|value| value.text(&format)).collect::<Vec<_>>(), &self.variable_text("OFS"))?
            }
        };
        Ok([line, self.variable_text("ORS")].concat())
    }

    /// Runs one iteration of a loop. Returns whether the loop should continue.
    fn run_loop_body(&mut self, body: &Stmt) -> AwkResult<bool> {
        match self.execute(body) {
            Ok(()) | Err(Jump::Continue) => Ok(true),
            Err(Jump::Break) => Ok(false),
            Err(other) => Err(other),
        }
    }

    /// Returns the keys of an array, in the order that `PROCINFO["sorted_in"]` selects.
    fn sorted_keys(&mut self, array: &str) -> AwkResult<Vec<AwkText>> {
        let mut entries = self.array(array)?.borrow().entries();
        let order = self.array("PROCINFO")?.borrow().get("sorted_in").map(|order| order.text(""));
        sort_entries(&mut entries, order.as_deref().unwrap_or("@unsorted"))?;
        Ok(entries.into_iter().map(|(key, _)| key).collect())
    }
}

/// Sorts by one of gawk's named orders, such as `@val_num_desc`.
pub(super) fn sort_entries(entries: &mut [(AwkText, AwkValue)], order: &str) -> AwkResult {
    let number = |key: &AwkText| AwkValue::Text(key.clone()).number();
    match order.trim_end_matches("_asc").trim_end_matches("_desc") {
        "@unsorted" | "" => {}
        "@ind_str" => entries.sort_by(|a, b| a.0.cmp(&b.0)),
        "@ind_num" => entries.sort_by(|a, b| number(&a.0).total_cmp(&number(&b.0)).then(a.0.cmp(&b.0))),
        "@val_str" => entries.sort_by(|a, b| a.1.text("%.6g").cmp(&b.1.text("%.6g")).then(a.0.cmp(&b.0))),
        "@val_num" => entries.sort_by(|a, b| a.1.number().total_cmp(&b.1.number()).then(a.0.cmp(&b.0))),
        "@val_type" => entries.sort_by(|a, b| a.1.sort_order(&b.1).then(a.0.cmp(&b.0))),
        _ => return Err(format!("`{order}' is not a sort order; try @ind_str_asc or @val_num_desc").into()),
    }
    if order.ends_with("_desc") {
        entries.reverse();
    }
    Ok(())
}
