//! Values as a user unfolds them.

use std::collections::HashSet;

use stackmark_map::target::{Aggregate, Kind, Value, Values};
use stackmark_tools::{Label, NamedValue};

use super::Effect;

/// As deep and as wide as `trace --json` prints a variable.
const LEVELS: u32 = 4;
const CHILDREN: usize = 64;

/// A variable, or a part of one.
#[derive(Clone)]
pub struct Shown {
    label: Label,
    ty: String,
    /// Absent if it is not known.
    kind: Option<Kind>,
    count: usize,
    children: Vec<Shown>,
}

impl Shown {
    pub fn all(values: &dyn Values, variables: Vec<NamedValue<'_>>) -> Vec<Self> {
        variables.into_iter().map(|NamedValue { name, value }| Self::named(values, name, value)).collect()
    }

    pub fn named(values: &dyn Values, name: &str, value: Value) -> Self {
        let mut room = CHILDREN;
        Self::read(values, Label::Name(name.into()), value, LEVELS, &mut room)
    }

    fn read(values: &dyn Values, label: Label, value: Value, levels: u32, room: &mut usize) -> Self {
        let Value { ty, kind, children, .. } = value;
        // What cannot be read is shown as such, which is no value.
        let kind = kind.filter(|kind| !matches!(kind, Kind::Unreadable { .. }));
        let mut shown =
            Self { label, ty, kind, count: children.as_ref().map_or(0, |it| it.count), children: Vec::new() };
        if let Some(children) = children.filter(|_| levels > 0 && !matches!(shown.kind, Some(Kind::String(_)))) {
            let page = values.children(&children.node, 0..children.count.min(*room));
            *room = room.saturating_sub(page.len());
            for (key, child) in page {
                shown.children.push(Self::read(values, Label::of(values, key), child, levels - 1, room));
            }
        }
        shown
    }

    pub fn is_known(&self) -> bool {
        self.kind.is_some()
    }

    pub fn add_types(&self, names: &mut HashSet<String>) {
        names.insert(self.ty.clone());
        if let Some(Kind::Aggregate(Aggregate::Record { name } | Aggregate::Collection { name })) = &self.kind {
            names.insert(name.clone());
        }
        for child in &self.children {
            child.add_types(names);
        }
    }

    /// For variables or fields. To lack one is to know less, and to have one that is not there is untrue.
    pub fn judge_all(truths: &[Self], shown: &[Self]) -> Effect {
        let mut effect = Effect::less_if(shown.len() < truths.len());
        for (index, own) in shown.iter().enumerate() {
            let is_namesake = |truth: &&Self| truth.label.is_like(&own.label);
            effect.add(match truths.get(index).filter(is_namesake).or_else(|| truths.iter().find(is_namesake)) {
                Some(truth) => truth.judge(own),
                None => Effect::Untrue(format!("there is a {:?}", own.label)),
            });
        }
        effect
    }

    pub fn judge(&self, shown: &Self) -> Effect {
        // The storage and a message are shown as plain data if no type fits them.
        let is_group = matches!(&self.label, Label::Name(name) if name.starts_with('$') || name == "body");
        if is_group && matches!((&self.kind, &shown.kind), (Some(Kind::Aggregate(_)), Some(Kind::Opaque { .. }))) {
            return Effect::Less;
        }
        if self.ty != shown.ty {
            return Effect::Untrue(format!("{:?} is a `{}`, not a `{}`", self.label, shown.ty, self.ty));
        }
        match (&self.kind, &shown.kind) {
            (Some(_), None) => return Effect::Less,
            (None, Some(_)) => return Effect::More,
            (Some(truth), Some(kind)) if !look_alike(truth, kind) => {
                return Effect::Untrue(format!("{:?} is {kind:?}, not {truth:?}", self.label));
            }
            _ => {}
        }
        let is_record = matches!(self.kind, Some(Kind::Aggregate(Aggregate::Record { .. })));
        let is_aggregate = matches!(self.kind, Some(Kind::Aggregate(_)));
        if is_aggregate && !is_record && self.count != shown.count {
            return Effect::Untrue(format!("{:?} has {} items, not {}", self.label, shown.count, self.count));
        }
        // Where the truth has run out of room, the mutant may have had some left.
        let is_cut = self.children.len() < self.count;
        let listed = if is_cut { self.children.len().min(shown.children.len()) } else { shown.children.len() };
        Self::judge_all(&self.children, &shown.children[..listed])
    }
}

/// The width of an integer is not printed.
fn look_alike(truth: &Kind, shown: &Kind) -> bool {
    match (truth, shown) {
        (Kind::Integer(truth), Kind::Integer(shown)) => truth.value == shown.value,
        (Kind::Enum(truth), Kind::Enum(shown)) => {
            (&truth.name, &truth.number.value, &truth.members) == (&shown.name, &shown.number.value, &shown.members)
        }
        _ => truth == shown,
    }
}
