//! awk's grammar. The parsers on crates.io reject everyday programs, such as `printf("%s", x)`.

#[derive(Default)]
pub(in crate::commands::awk) struct AwkProgram {
    pub rules: Vec<AwkRule>,
    pub functions: Vec<AwkFunction>,
}

pub(in crate::commands::awk) struct AwkRule {
    pub condition: RuleCondition,
    pub action: Stmt,
}

impl AwkRule {
    pub fn is(&self, special: &str) -> bool {
        matches!(&self.condition, RuleCondition::Special(name) if name == special)
    }
}

pub(in crate::commands::awk) enum RuleCondition {
    /// `BEGIN`, `END`, `BEGINFILE` or `ENDFILE`.
    Special(String),
    Always,
    When(Expr),
    Range(Expr, Expr),
}

pub(in crate::commands::awk) struct AwkFunction {
    pub name: String,
    pub parameters: Vec<String>,
    pub body: Stmt,
}

pub(in crate::commands::awk) enum Stmt {
    Expr(Expr),
    Block(Vec<Stmt>),
    Print {
        is_formatted: bool,
        arguments: Vec<Expr>,
        redirect: Option<Redirect>,
    },
    If(Expr, Box<Stmt>, Option<Box<Stmt>>),
    /// `while`, `do` and `for`.
    Loop {
        tests_first: bool,
        condition: Option<Expr>,
        body: Box<Stmt>,
        step: Option<Expr>,
    },
    ForIn(String, String, Box<Stmt>),
    Delete(String, Vec<Expr>),
    Break,
    Continue,
    Next,
    NextFile,
    Exit(Option<Expr>),
    Return(Option<Expr>),
}

pub(in crate::commands::awk) enum Redirect {
    File(Box<Expr>),
    Command(Box<Expr>),
}

/// Operators are kept as they are written.
pub(in crate::commands::awk) enum Expr {
    Number(f64),
    Text(String),
    Regex(String),
    Variable(String),
    Field(Box<Expr>),
    Element(String, Vec<Expr>),
    /// In parentheses: one value, or the list of `(a, b) in array` or `print (a, b)`.
    Group(Vec<Expr>),
    Unary(&'static str, Box<Expr>),
    /// Concatenation has the empty operator.
    Binary(&'static str, Box<Expr>, Box<Expr>),
    /// The operator in front of `=`, if any; the target; the value.
    Assign(&'static str, Box<Expr>, Box<Expr>),
    Step {
        target: Box<Expr>,
        by: f64,
        gives_old: bool,
    },
    Choice(Box<[Expr; 3]>),
    In(Vec<Expr>, String),
    Call(String, Vec<Expr>),
    Getline(Option<Box<Expr>>, Option<Redirect>),
}
