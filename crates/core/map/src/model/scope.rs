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
}

impl Function {
    /// A function of which only the name and place are known.
    pub fn new(name: impl Into<String>, span: Option<Span>) -> Self {
        let inlining = Inlining::default();
        Self { name: name.into(), span, inlining, method_id: None, parameters: Vec::new(), returns: None }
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
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Scope {
    /// What opens it.
    #[serde(flatten)]
    pub kind: ScopeKind,
    /// Its source.
    #[serde(default, skip_serializing_if = "is_default")]
    pub span: Option<Span>,
}

/// What opens a scope.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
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
