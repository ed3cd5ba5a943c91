//! Functions and scopes.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{FunctionId, ScopeId, Span, TypeId, is_default};

/// A function of the source.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Function {
    /// The name, with its receiver or class and its type arguments.
    pub name: String,
    /// Its name in its declaration.
    #[serde(default, skip_serializing_if = "is_default")]
    pub span: Option<Span>,
    /// How calls to it are compiled.
    #[serde(default, skip_serializing_if = "is_default")]
    pub inlining: Inlining,
    /// The number by which it is called from outside. The nearer it is to 0, the more it is the main function.
    #[serde(default, skip_serializing_if = "is_default")]
    pub method_id: Option<i64>,
    /// Its parameters, in order.
    #[serde(default, skip_serializing_if = "is_default")]
    pub parameters: Vec<Parameter>,
    /// The type of its result.
    #[serde(default, skip_serializing_if = "is_default")]
    pub returns: Option<TypeId>,
    /// The type whose members its source can name by themselves.
    #[serde(default, skip_serializing_if = "is_default")]
    pub owner: Option<TypeId>,
    /// If coverage counts it together with the other instances of a generic function, the name that they share.
    #[serde(default, skip_serializing_if = "is_default")]
    pub generic_name: Option<String>,
    /// For a function that is entered again each time it resumes, the source that runs first and once in each call.
    #[serde(default, skip_serializing_if = "is_default")]
    pub start: Option<Span>,
    /// Whether its source asks that steps pass over it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub hidden: bool,
    /// How much of it counts in coverage.
    #[serde(default, skip_serializing_if = "is_default")]
    pub counted: Counted,
}

/// How much of a function counts in coverage.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Counted {
    /// All of it.
    #[default]
    Whole,
    /// Its lines and branches. The compiler made the function to hold source that is in none, such as initializers.
    Body,
    /// Nothing: it is generated, or its source asks to be left out.
    Nothing,
}

impl Function {
    /// A function of which only the name and place are known.
    pub fn new(name: impl Into<String>, span: Option<Span>) -> Self {
        Self {
            name: name.into(),
            span,
            inlining: Inlining::default(),
            method_id: None,
            parameters: Vec::new(),
            returns: None,
            owner: None,
            generic_name: None,
            start: None,
            hidden: false,
            counted: Counted::default(),
        }
    }

    /// Whether a user may mean it by this name, which can leave out its receiver and its type arguments.
    pub fn is_called(&self, wanted: &str) -> bool {
        let mut nesting = 0;
        let is_outside_brackets = |&c: &char| {
            nesting += i32::from(c == '<') - i32::from(c == '>');
            nesting == 0 && c != '>'
        };
        // The arrow of a function's type closes no bracket.
        let plain: String = self.name.replace("->", "").chars().filter(is_outside_brackets).collect();
        [&self.name, &plain]
            .iter()
            .any(|name| name.strip_suffix(wanted).is_some_and(|it| it.is_empty() || it.ends_with('.')))
    }
}

/// A declared parameter.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Parameter {
    /// Its name.
    pub name: String,
    /// Its type.
    #[serde(rename = "type")]
    pub ty: TypeId,
}

/// How calls to a function are compiled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Inlining {
    /// As calls to one copy.
    #[default]
    Called,
    /// The compiler merges its body into each caller.
    InPlace,
    /// It is compiled once, and the assembler pastes the instructions into each caller.
    Pasted,
    /// It is compiled once into a unit that each caller refers to. Each reference is a frame of the machine.
    Referenced,
}

/// A stretch of code in which some variables are visible.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Scope {
    /// What opens it.
    #[serde(flatten)]
    pub kind: ScopeKind,
    /// Its source.
    #[serde(default, skip_serializing_if = "is_default")]
    pub span: Option<Span>,
}

/// What opens a scope.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum ScopeKind {
    /// A copy of a function that runs in a frame of the machine. One that is inlined into a function without source
    /// stands in for that function.
    Function {
        /// The function.
        function: FunctionId,
    },
    /// A copy of a function that runs in its caller's frame.
    Inlined {
        /// The callee.
        function: FunctionId,
        /// The caller's scope at the call.
        parent: ScopeId,
        /// The call.
        call_site: Span,
    },
    /// A block within a function.
    Block {
        /// The scope around it.
        parent: ScopeId,
    },
}

impl Scope {
    /// The scope around this one in the same frame of the machine.
    pub fn parent(&self) -> Option<ScopeId> {
        match self.kind {
            ScopeKind::Function { .. } => None,
            ScopeKind::Inlined { parent, .. } | ScopeKind::Block { parent } => Some(parent),
        }
    }
}
