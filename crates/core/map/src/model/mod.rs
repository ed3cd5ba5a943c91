//! The tables of a source map.

mod constant;
mod declaration;
mod heap;
mod id;
mod interface;
mod mark;
mod position;
mod resumable;
mod scope;
mod source;
mod types;
mod variable;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use constant::*;
pub use declaration::*;
pub use heap::*;
pub use id::*;
pub use interface::*;
pub use mark::*;
pub use position::*;
pub use resumable::*;
pub use scope::*;
pub use source::*;
pub use types::*;
pub use variable::*;

/// Everything that a map says. Producers fill these in any order and hand them to [`crate::SourceMap::new`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Tables {
    /// The machine that the code runs on.
    pub target: Target,
    /// Identifies the code, in lower-case hex, by a hash of the target's choice. A map is good for this code alone.
    pub code_hash: String,
    /// What made the code.
    pub producer: Producer,
    /// The finest unit of source that the marks tell apart.
    pub precision: Precision,
    /// Whether the functions, statements and decisions are all of the source's, even those that got no code.
    #[serde(default, skip_serializing_if = "is_default")]
    pub whole_source: bool,
    /// What the map lacks or leaves in doubt, and why, for a person to read.
    #[serde(default, skip_serializing_if = "is_default")]
    pub notes: Vec<String>,
    /// Source files.
    pub files: Vec<SourceFile>,
    /// Types of variables.
    pub types: Vec<Type>,
    /// The types of the program's storage and messages.
    #[serde(default, skip_serializing_if = "is_default")]
    pub interface: Interface,
    /// The classes of a garbage-collected heap.
    #[serde(default, skip_serializing_if = "is_default")]
    pub heap: Heap,
    /// Source functions, each once however often it is inlined.
    pub functions: Vec<Function>,
    /// Source statements, each once however often it is inlined.
    pub statements: Vec<Statement>,
    /// Source constructs that choose between arms.
    pub decisions: Vec<Decision>,
    /// Source that has or may have code whose runs the marks do not tell, with one span for each statement, decision or
    /// function. The line on which a span starts is what counts: that line, and the decisions and functions that start
    /// on it, may have run more often than their marks were passed. A span that is a decision's, and no statement's,
    /// stands for that decision alone.
    #[serde(default, skip_serializing_if = "is_default")]
    pub unplaced: Vec<Span>,
    /// Scopes, each after its parent. Every copy of a function in the code has its own.
    pub scopes: Vec<Scope>,
    /// Variables. Every copy of a function in the code has its own.
    pub variables: Vec<Variable>,
    /// The constants that the source names.
    #[serde(default, skip_serializing_if = "is_default")]
    pub constants: Vec<NamedConstant>,
    /// Marks, by position; those of one position in the order in which they are passed.
    pub marks: Vec<Mark>,
    /// What the code at each position belongs to, by position.
    pub sites: Vec<Site>,
}

impl Tables {
    /// Empty tables of expression precision.
    pub fn new(target: Target, code_hash: String, producer: Producer) -> Self {
        Self {
            target,
            code_hash,
            producer,
            precision: Precision::Expression,
            whole_source: false,
            notes: Vec::new(),
            files: Vec::new(),
            types: Vec::new(),
            interface: Interface::default(),
            heap: Heap::default(),
            functions: Vec::new(),
            statements: Vec::new(),
            decisions: Vec::new(),
            unplaced: Vec::new(),
            scopes: Vec::new(),
            variables: Vec::new(),
            constants: Vec::new(),
            marks: Vec::new(),
            sites: Vec::new(),
        }
    }

    /// Whether all of its files are [listings](Generated::Listing): its code has no source.
    pub fn is_listing(&self) -> bool {
        !self.files.is_empty() && self.files.iter().all(SourceFile::is_listing)
    }

    /// Whether its code was built with a [wrapper](Generated::Wrapper), and so is not the deployed code.
    pub fn has_wrapper(&self) -> bool {
        self.files.iter().any(|file| file.generated == Some(Generated::Wrapper))
    }

    /// Every span in the tables, to move it to another file.
    pub fn spans_mut(&mut self) -> Vec<&mut Span> {
        let mut spans: Vec<&mut Span> = self.unplaced.iter_mut().collect();
        spans
            .extend(self.functions.iter_mut().flat_map(|function| function.span.iter_mut().chain(&mut function.start)));
        spans.extend(self.variables.iter_mut().filter_map(|variable| variable.span.as_mut()));
        spans.extend(self.decisions.iter_mut().map(|decision| &mut decision.span));
        spans.extend(self.marks.iter_mut().map(|mark| &mut mark.span));
        for statement in &mut self.statements {
            spans.push(&mut statement.span);
            spans.extend(&mut statement.condition);
        }
        for scope in &mut self.scopes {
            spans.extend(&mut scope.span);
            if let ScopeKind::Inlined { call_site, .. } = &mut scope.kind {
                spans.push(call_site);
            }
        }
        spans
    }
}

/// A kind of machine. Only a target looks at this, to refuse another's map.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Target {
    /// The TON virtual machine. A unit is one occurrence of a cell, numbered in preorder of the unshared code tree.
    /// Offsets are bits, and sizes are stack entries.
    Tvm,
    /// WebAssembly. Units are functions, and offsets and sizes are bytes.
    Wasm,
    /// A processor. Units are methods, and offsets and sizes are bytes.
    Native,
    /// Any other, by a name of its own.
    #[serde(untagged)]
    Other(String),
}

/// The compiler behind some code.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Producer {
    /// The source language, in lower case. Only its own target may go by it.
    pub language: String,
    /// The compiler's name.
    pub compiler: String,
    /// The compiler's version.
    pub compiler_version: String,
}

impl Producer {
    /// A producer from its three parts.
    pub fn new(language: impl Into<String>, compiler: impl Into<String>, compiler_version: impl Into<String>) -> Self {
        Self { language: language.into(), compiler: compiler.into(), compiler_version: compiler_version.into() }
    }
}

/// How finely a map places code in the source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Precision {
    /// Parts of statements.
    Expression,
    /// Lines or whole statements.
    Line,
    /// Functions only.
    Function,
}

impl Precision {
    /// As the JSON form spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Expression => "expression",
            Self::Line => "line",
            Self::Function => "function",
        }
    }
}

/// Keeps a field with its usual value out of the JSON form.
fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
