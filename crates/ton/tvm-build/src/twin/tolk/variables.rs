//! Which variables a probe can take.

use std::collections::HashSet;
use std::ops::Range;

use stackmark_map::twin::{Declared, DeclaredId, Demand, Probes, Role};

use super::Program;
use crate::producers::tolk_source::outline::{BodyLocalId, Outline, Referent};
use crate::syntax::tolk::{Kind, Node, extent};

/// The fields of a handler's parameter that maps have, besides its body. The parameter cannot be used as a whole.
const MESSAGE_FIELDS: [&str; 4] = ["senderAddress", "valueCoins", "createdLt", "createdAt"];

/// The variables of one function.
pub(super) struct Variables<'a> {
    all: Vec<Variable<'a>>,
    /// The locals that were declared without a value, and are sure to have one by now.
    pub assigned: Vec<BodyLocalId>,
}

#[derive(Clone)]
pub(super) struct Variable<'a> {
    id: DeclaredId,
    /// What the source calls it, or the parameter that it is a field of.
    name: &'a str,
    referent: Referent<'a>,
    spelling: String,
    /// The only stretches of the text in which it can be taken, if not everywhere.
    only_in: Option<Vec<Range<usize>>>,
}

impl<'a> Variables<'a> {
    /// A lambda has copies of those variables `around` it that it names.
    pub fn of(outline: &Outline<'a>, around: &[Variable<'a>], program: &Program<'a>, probes: &mut Probes) -> Self {
        let (file, text) = (outline.file, outline.file.text());
        let mut all = Vec::new();
        let mut add = |name_node: &Node, field: &str, referent, role, only_in: Option<Vec<Range<usize>>>| {
            let Some(name) = name_node.name(text).filter(|&name| name != "_") else { return };
            let id =
                probes.declare(Declared { name: format!("{name}{field}"), span: file.span(&name_node.range), role });
            let spelling = format!("{}{field}", &text[extent(name_node, text)]);
            let only_in = if program.demand == Demand::Nothing { Some(Vec::new()) } else { only_in };
            all.push(Variable { id, name, referent, spelling, only_in });
        };

        let is_parameter = |name| outline.parameters().iter().any(|it| it.name(text) == Some(name));
        let mut captured = HashSet::new();
        for name_node in outline.body.descendants().filter(|it| it.kind == Kind::Reference).filter_map(|it| it.child(0))
        {
            let name = name_node.name(text).unwrap_or_default();
            let is_outer = outline.resolve(name, name_node.range.start) == Referent::Outer(name) && !is_parameter(name);
            if is_outer
                && around.iter().any(|it| it.name == name && !it.spelling.contains('.'))
                && captured.insert(name)
            {
                add(name_node, "", Referent::Outer(name), Role::Captured, None);
            }
        }
        for parameter in outline.parameters() {
            let (name_node, name) = (&parameter.children[0], parameter.name(text).unwrap_or_default());
            let body = match parameter.child(1).map(|ty| ty.text(text)) {
                Some("InMessage") => "body",
                Some("InMessageBounced") => "bouncedBody",
                _ => {
                    // A method that only reads `self` leaves it lazy.
                    let may_be_lazy = name == "self" && parameter.kind == Kind::Parameter { mutate: false };
                    let only_in = (may_be_lazy && program.demand == Demand::NotLazy).then(Vec::new);
                    add(name_node, "", Referent::Outer(name), Role::Parameter, only_in);
                    continue;
                }
            };
            for field in [body].into_iter().chain(MESSAGE_FIELDS) {
                add(name_node, &format!(".{field}"), Referent::Outer(name), Role::Parameter, None);
            }
        }
        for (id, local) in &outline.locals {
            let only_in = match (local.value.is_some_and(|value| value.kind == Kind::Lazy), program.demand) {
                (false, _) => None,
                (true, Demand::Everything) => where_loadable(outline, id),
                (true, _) => Some(Vec::new()),
            };
            add(local.node.child(0).unwrap_or(local.node), "", Referent::Local(id), Role::Local, only_in);
        }
        Self { all, assigned: Vec::new() }
    }

    pub fn has_message(&self) -> bool {
        self.all.iter().any(|variable| variable.spelling.ends_with(".body"))
    }

    /// Those that the source can name at an offset.
    pub fn visible(&self, outline: &Outline<'a>, at: usize) -> Vec<Variable<'a>> {
        self.all.iter().filter(|variable| outline.resolve(variable.name, at) == variable.referent).cloned().collect()
    }

    /// Of those, the ones that can be taken, each as it is spelled, and the others.
    pub fn at(&self, outline: &Outline<'a>, at: usize) -> (Vec<(DeclaredId, String)>, Vec<DeclaredId>) {
        let (mut handed, mut withheld) = (Vec::new(), Vec::new());
        for Variable { id, referent, spelling, only_in, .. } in self.visible(outline, at) {
            let has_value = match referent {
                Referent::Local(local) => !outline.locals[local].late || self.assigned.contains(&local),
                Referent::Outer(_) => true,
            };
            if has_value && only_in.is_none_or(|stretches| stretches.iter().any(|it| it.contains(&at))) {
                handed.push((id, spelling));
            } else {
                withheld.push(id);
            }
        }
        (handed, withheld)
    }

    /// All that a name stands for.
    pub fn meant_by(&self, referent: Referent<'a>) -> Vec<DeclaredId> {
        self.all.iter().filter(|variable| variable.referent == referent).map(|variable| variable.id).collect()
    }

    /// Takes in that `node` has run. The compiler lets a name be read only if it has a value, so each that is sure to
    /// have been read or assigned has one.
    pub fn note_mentions(&mut self, outline: &Outline<'a>, node: &Node) {
        if let (Kind::Reference, Some((Referent::Local(local), _))) = (node.kind, outline.path_of(node))
            && outline.locals[local].late
        {
            self.assigned.push(local);
        }
        let sure = match node.kind {
            Kind::Block | Kind::Lambda | Kind::Try | Kind::DoWhile => 0,
            Kind::If | Kind::While | Kind::Repeat | Kind::Match | Kind::Assert => 1,
            Kind::Ternary | Kind::And | Kind::Or | Kind::Coalesce => 1,
            _ => node.children.len(),
        };
        node.children.iter().take(sure).for_each(|child| self.note_mentions(outline, child));
    }
}

/// Where a lazy local may be used as a whole, if not everywhere. A `match` on it stays lazy only if all other uses are
/// in its arms, and one on a field of it only if there are none.
fn where_loadable(outline: &Outline, id: BodyLocalId) -> Option<Vec<Range<usize>>> {
    let local = &outline.locals[id];
    let mut stretches: Option<Vec<Range<usize>>> = None;
    for choice in local.scope.descendants().filter(|node| node.kind == Kind::Match) {
        let Some((subject, arms)) = choice.children.split_first() else { continue };
        let is_else = |arm: &Node| arm.children[0].kind == Kind::Else;
        let fields = match outline.path_of(subject) {
            Some((referent, fields)) if referent == Referent::Local(id) => fields,
            _ if subject.child(0).is_some_and(|pattern| std::ptr::eq(pattern, local.node)) => Vec::new(),
            _ => continue,
        };
        if fields.is_empty() {
            stretches
                .get_or_insert_default()
                .extend(arms.iter().filter(|arm| !is_else(arm)).map(|arm| arm.range.clone()));
        } else if arms.iter().any(is_else) && arms.iter().all(|arm| is_else(arm) || arm.children[0].kind == Kind::Type)
        {
            return Some(Vec::new());
        }
    }
    stretches
}
