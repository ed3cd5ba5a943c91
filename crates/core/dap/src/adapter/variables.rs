//! Scopes, the variables in them, and expressions.

use std::ops::Range;

use stackmark_map::target::Value;
use stackmark_report::{child_expression, known_text, label_text, text_with_state};
use stackmark_tools::expression::quoted;
use stackmark_tools::{Label, NamedValue, StackFrame};

use super::Adapter;
use super::handles::{Handle, ValuePath};
use crate::protocol::{
    Body, ChildKind, ChildrenReference, EvaluateArguments, EvaluateContext, Scope, ScopeHint, ScopesArguments,
    ValueDetails, Variable, VariablesArguments,
};
use crate::refusal::Refusal;

/// The most children in one response, for a client that does not page.
const MAX_PAGE: usize = 10_000;

/// Some of the children of a scope or a value.
#[derive(Default)]
struct Page {
    children: Vec<(Label, Value)>,
    /// How many more were asked for than fit in a response.
    left_out: usize,
}

impl Adapter<'_> {
    pub fn scopes(&mut self, arguments: ScopesArguments) -> Result<Body, Refusal> {
        let frame = self.handles.frame(arguments.frame_id)?;
        let mut scopes = Vec::new();
        if let Some(frame) = frame {
            let locals = scope("Locals", self.offer(Handle::Locals(frame)));
            scopes.push(Scope { presentation_hint: Some(ScopeHint::Locals), ..locals });
        }
        if !self.debugger.map().variables_of(None).is_empty() {
            scopes.push(scope("Globals", self.offer(Handle::Globals(frame))));
        }
        for group in self.debugger.machine().groups() {
            let Some(value) = self.debugger.machine().group(group.name) else { continue };
            let children = self.offer_children(value, ValuePath::new(group.name.to_owned(), None));
            // An empty group needs a number all the same: clients ask for the variables of every scope.
            scopes.push(scope(group.title, children.unwrap_or_else(|| self.offer(Handle::Nothing))));
        }
        Ok(Body::Scopes { scopes })
    }

    pub fn variables(&mut self, arguments: VariablesArguments) -> Result<Body, Refusal> {
        let VariablesArguments { variables_reference: reference, filter, start, count, format } = arguments;
        let start = start.unwrap_or(0);
        let end = match count {
            None | Some(0) => usize::MAX,
            Some(count) => start.saturating_add(count),
        };
        let Page { children, left_out } = self.page(reference, filter, start..end)?;

        let mut variables = Vec::new();
        for (offset, (label, value)) in children.into_iter().enumerate() {
            let name = label_text(&label);
            if let Some(Handle::Children(parent)) = self.handles.get_mut(reference) {
                parent.listed.insert(name.clone(), child_expression(&parent.path.expression, &label, start + offset));
            }
            let path = self.path_of_child(reference, &name)?;
            variables.push(Variable {
                name,
                value: text_with_state(&self.outline(&value, format)),
                evaluate_name: (!path.is_shadowed).then(|| path.expression.clone()),
                details: self.details(value, path),
            });
        }
        if left_out > 0 {
            let (name, value) = ("…".to_owned(), format!("{left_out} more"));
            variables.push(Variable { name, value, evaluate_name: None, details: ValueDetails::default() });
        }
        Ok(Body::Variables { variables })
    }

    pub fn evaluate(&mut self, arguments: EvaluateArguments) -> Result<Body, Refusal> {
        let frame = self.frame_or_top(arguments.frame_id)?;
        let value = self.debugger.evaluate(&arguments.expression, frame.as_ref())?;
        let outline = self.outline(&value, arguments.format);
        let result = match arguments.context {
            Some(EvaluateContext::Clipboard) if let Some(bare) = known_text(&outline) => bare,
            _ => text_with_state(&outline),
        };
        // Only a path has children, so it needs no parentheses.
        let path = ValuePath::new(arguments.expression.trim().to_owned(), frame);
        Ok(Body::Evaluate { result, details: self.details(value, path) })
    }

    /// The way to the child that the client knows by this name.
    pub(super) fn path_of_child(&self, parent: usize, name: &str) -> Result<ValuePath, Refusal> {
        match self.handles.get(parent) {
            Some(Handle::Locals(frame)) => Ok(ValuePath::new(quoted(name), Some(*frame))),
            Some(Handle::Globals(seen_from)) => {
                let is_shadowed = seen_from.is_some_and(|frame| self.has_local(&frame, name));
                Ok(ValuePath { expression: quoted(name), frame: None, is_shadowed })
            }
            Some(Handle::Children(parent)) => {
                let expression = match parent.listed.get(name) {
                    Some(expression) => expression.clone(),
                    None => child_expression(&parent.path.expression, &Label::Name(name.to_owned()), 0),
                };
                Ok(ValuePath { expression, ..parent.path })
            }
            _ => Err(stale(parent)),
        }
    }

    /// Reads the children at these places. If the machine cannot read a variable, the request fails.
    fn page(&self, reference: usize, filter: Option<ChildKind>, places: Range<usize>) -> Result<Page, Refusal> {
        let is_wanted = |kind| filter.is_none_or(|filter| filter == kind);
        match self.handles.get(reference) {
            None | Some(Handle::Frame(_)) => Err(stale(reference)),
            Some(Handle::Locals(frame)) if is_wanted(ChildKind::Named) => {
                Ok(page_of_variables(self.debugger.variables(frame)?, places))
            }
            Some(Handle::Globals(_)) if is_wanted(ChildKind::Named) => {
                Ok(page_of_variables(self.debugger.globals()?, places))
            }
            Some(Handle::Children(parent)) if is_wanted(parent.kind) => {
                let wanted = places.end.min(parent.children.count).saturating_sub(places.start);
                let given = wanted.min(MAX_PAGE);
                let machine = self.debugger.machine();
                let children = machine.children(&parent.children.node, places.start..places.start + given);
                let children = children.into_iter().map(|(key, value)| (Label::of(machine, key), value)).collect();
                Ok(Page { children, left_out: wanted - given })
            }
            Some(_) => Ok(Page::default()),
        }
    }

    fn has_local(&self, frame: &StackFrame, name: &str) -> bool {
        let map = self.debugger.map();
        map.visible_variables(&frame.source).into_iter().any(|id| map[id].name == name)
    }

    /// Offers children without counting them.
    fn offer(&mut self, handle: Handle) -> ChildrenReference {
        ChildrenReference { variables_reference: self.handles.add(handle), ..ChildrenReference::default() }
    }
}

fn scope(name: &'static str, children: ChildrenReference) -> Scope {
    Scope { name, presentation_hint: None, expensive: false, children }
}

fn page_of_variables(all: Vec<NamedValue<'_>>, places: Range<usize>) -> Page {
    let wanted = all.into_iter().take(places.end).skip(places.start);
    let children = wanted.map(|variable| (Label::Name(variable.name.to_owned()), variable.value)).collect();
    Page { children, left_out: 0 }
}

fn stale(reference: usize) -> Refusal {
    Refusal::Stale("value", reference.to_string())
}
