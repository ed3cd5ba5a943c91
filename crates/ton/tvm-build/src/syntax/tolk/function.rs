//! A function declaration together with its annotations.

use stackmark_map::Inlining;

use super::{Kind, Node};

/// The parts of a [`Kind::Function`].
#[derive(Clone, Copy, Debug)]
pub struct Function<'a> {
    /// The declaration, from `fun` to the end of its body.
    pub node: &'a Node,
    /// The [`Kind::Annotation`]s above it.
    pub annotations: &'a [Node],
    /// The type before the dot, for a method.
    pub receiver: Option<&'a Node>,
    /// Its [`Kind::Name`], which is the range of the compiler's `enter_fun` mark unless the call is inlined.
    pub name: &'a Node,
    /// Its [`Kind::Parameter`]s, `self` included.
    pub parameters: &'a [Node],
    /// A [`Kind::Block`], [`Kind::Asm`] or [`Kind::Builtin`]. A get method may have [`Kind::Absent`].
    pub body: &'a Node,
}

impl Node {
    /// The functions of a [`Kind::File`], in source order.
    pub fn functions(&self) -> impl Iterator<Item = Function<'_>> {
        self.children.split_inclusive(|node| node.kind != Kind::Annotation).filter_map(|annotated| {
            let (node, annotations) = annotated.split_last()?;
            let (Kind::Function { .. }, [_, name, parameters, _, body]) = (node.kind, node.children.as_slice()) else {
                return None;
            };
            Some(Function { node, annotations, receiver: node.child(0), name, parameters: &parameters.children, body })
        })
    }
}

impl<'a> Function<'a> {
    /// The call that is all of its body, as in `return Storage.fromCell(contract.getData())`. Only such a function can
    /// be the operand of `lazy`.
    pub fn only_call(&self) -> Option<&'a Node> {
        let [only] = self.body.children.as_slice() else { return None };
        only.child(0).filter(|call| only.kind == Kind::Return && call.kind == Kind::Call)
    }

    /// What its annotations ask for. The compiler may inline it in place all the same.
    pub fn inlining(&self, source: &str) -> Inlining {
        let has = |name| self.annotations.iter().any(|annotation| annotation.name(source) == Some(name));
        match (has("inline_ref"), has("inline")) {
            (true, _) => Inlining::Referenced,
            (_, true) => Inlining::Pasted,
            _ => Inlining::Called,
        }
    }

    /// Whether it is a method that takes `mutate self`.
    pub fn mutates_self(&self, source: &str) -> bool {
        let is_mutated_self = |p: &Node| p.kind == Kind::Parameter { mutate: true } && p.name(source) == Some("self");
        self.parameters.first().is_some_and(is_mutated_self)
    }
}
