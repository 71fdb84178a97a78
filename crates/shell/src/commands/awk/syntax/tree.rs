//! The syntax tree of an awk program.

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
    pub fn is_special(&self, special: &str) -> bool {
        matches!(&self.condition, RuleCondition::Special(name) if name == special)
    }
}

pub(in crate::commands::awk) enum RuleCondition {
    /// The rule is `BEGIN`, `END`, `BEGINFILE` or `ENDFILE`.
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
    /// A `while`, `do` or `for` loop.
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

/// The file or command that `print` writes to, or that `getline` reads from.
pub(in crate::commands::awk) enum Redirect {
    File(Box<Expr>),
    Command(Box<Expr>),
}

/// An expression. Operators are stored as they are written in the source.
pub(in crate::commands::awk) enum Expr {
    Number(f64),
    Text(String),
    Regex(String),
    Variable(String),
    Field(Box<Expr>),
    Element(String, Vec<Expr>),
    /// Expressions in parentheses. This is a single value, or the list in `(a, b) in array` or `print (a, b)`.
    Group(Vec<Expr>),
    Unary(&'static str, Box<Expr>),
    /// A binary operation. The operator for concatenation is the empty string.
    Binary(&'static str, Box<Expr>, Box<Expr>),
    /// An assignment: the operator before `=` (empty for a plain assignment), the target, and the value.
    Assign(&'static str, Box<Expr>, Box<Expr>),
    /// `++` or `--`.
    Increment {
        target: Box<Expr>,
        by: f64,
        is_postfix: bool,
    },
    /// `test ? then : otherwise`.
    Conditional(Box<[Expr; 3]>),
    In(Vec<Expr>, String),
    Call(String, Vec<Expr>),
    Getline(Option<Box<Expr>>, Option<Redirect>),
}
