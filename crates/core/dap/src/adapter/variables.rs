//! Scopes, values and expressions.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::{Value as Json, json};
use stackmark_map::target::{Children, Value};
use stackmark_report::{child_expression, known_text, label_text, text_with_state};
use stackmark_tools::expression::quoted;
use stackmark_tools::{Label, NamedValue, Outline, StackFrame};

use super::Adapter;
use super::handles::{Handle, Parent};
use crate::refusal::{Answer, Refusal};

/// A value with more children than this calls them indexed, which makes a client ask for them in pages.
const PAGED_ABOVE: usize = 100;

/// The most children in one response, for a client that does not page.
const MAX_PAGE: usize = 10_000;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ScopesArguments {
    frame_id: usize,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct VariablesArguments {
    variables_reference: usize,
    filter: Option<Filter>,
    start: Option<usize>,
    count: Option<usize>,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "camelCase")]
enum Filter {
    Indexed,
    Named,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct EvaluateArguments {
    expression: String,
    frame_id: Option<usize>,
    context: Option<String>,
}

impl Adapter<'_> {
    pub(super) fn scopes(&mut self, request: ScopesArguments) -> Answer {
        let mut scopes = Vec::new();
        if let Some(frame) = self.handles.frame(request.frame_id)? {
            let reference = self.handles.add(Handle::Locals(frame));
            scopes.push(json!({ "name": "Locals", "presentationHint": "locals", "variablesReference": reference }));
        }
        if !self.debugger.map().variables_of(None).is_empty() {
            scopes.push(json!({ "name": "Globals", "variablesReference": self.handles.add(Handle::Globals) }));
        }
        for group in self.debugger.machine().groups() {
            let Some(value) = self.debugger.machine().group(group.name) else { continue };
            let mut scope = json!({ "name": group.title });
            // An empty group needs a number all the same: clients ask for the variables of every scope.
            match value.children {
                Some(children) => self.link(&mut scope, Some(children), group.name.into(), None),
                None => scope["variablesReference"] = self.handles.add(Handle::Nothing).into(),
            }
            scopes.push(scope);
        }
        scopes.iter_mut().for_each(|scope| scope["expensive"] = false.into());
        Ok(json!({ "scopes": scopes }))
    }

    pub(super) fn variables(&mut self, request: VariablesArguments) -> Answer {
        let VariablesArguments { variables_reference: reference, filter, start, count } = request;
        let (start, asked) = (start.unwrap_or(0), count.filter(|count| *count > 0).unwrap_or(usize::MAX));
        let page_of = |all: Vec<NamedValue<'_>>| {
            all.into_iter().skip(start).take(asked).map(|it| (Label::Name(it.name.to_owned()), it.value)).collect()
        };
        let (is_indexed, beyond, children): (_, _, Vec<_>) = match self.handles.get(reference) {
            Some(Handle::Locals(frame)) => (false, 0, page_of(self.debugger.variables(frame)?)),
            Some(Handle::Globals) => (false, 0, page_of(self.debugger.globals()?)),
            Some(Handle::Nothing) => (false, 0, Vec::new()),
            Some(Handle::Children(Parent { children, .. }))
                if children.count > PAGED_ABOVE && filter == Some(Filter::Named) =>
            {
                (true, 0, Vec::new())
            }
            Some(Handle::Children(Parent { children: Children { count, node }, .. })) => {
                let wanted = asked.min(count.saturating_sub(start));
                let machine = self.debugger.machine();
                let page = machine.children(node, start..start + wanted.min(MAX_PAGE)).into_iter();
                let page = page.map(|(key, value)| (Label::of(machine, key), value)).collect();
                (*count > PAGED_ABOVE, wanted.saturating_sub(MAX_PAGE), page)
            }
            Some(Handle::Frame(_)) | None => return Err(stale(reference)),
        };
        let mut variables = Vec::new();
        let children = (start..).zip(children).filter(|_| is_indexed || filter != Some(Filter::Indexed));
        for (place, (label, value)) in children {
            let name = label_text(&label);
            if let Some(Handle::Children(parent)) = self.handles.get_mut(reference) {
                parent.listed.insert(name.clone(), child_expression(&parent.path, &label, place));
            }
            let (path, frame) = self.path_of_child(reference, &name)?;
            let text = text_with_state(&Outline::of(self.debugger.machine(), &value));
            let mut variable = json!({ "name": name, "value": text, "evaluateName": path });
            self.describe_value(&mut variable, value, path, frame);
            variables.push(variable);
        }
        if beyond > 0 {
            variables.push(json!({ "name": "…", "value": format!("{beyond} more"), "variablesReference": 0 }));
        }
        Ok(json!({ "variables": variables }))
    }

    pub(super) fn evaluate(&mut self, request: EvaluateArguments) -> Answer {
        let frame = self.frame_or_top(request.frame_id)?;
        let value = self.debugger.evaluate(&request.expression, frame.as_ref())?;
        let outline = Outline::of(self.debugger.machine(), &value);
        let bare = known_text(&outline).filter(|_| request.context.as_deref() == Some("clipboard"));
        let mut result = json!({ "result": bare.unwrap_or_else(|| text_with_state(&outline)) });
        // Only a path has children, so it needs no parentheses.
        self.describe_value(&mut result, value, request.expression.trim().into(), frame);
        Ok(result)
    }

    /// An expression for a child, and the frame to evaluate it in.
    pub(super) fn path_of_child(&self, parent: usize, name: &str) -> Result<(String, Option<StackFrame>), Refusal> {
        let word = quoted(name);
        match self.handles.get(parent) {
            Some(Handle::Locals(frame)) => Ok((word, Some(*frame))),
            Some(Handle::Globals) => Ok((word, None)),
            Some(Handle::Children(Parent { path, frame, listed, .. })) => {
                let unlisted = || child_expression(path, &Label::Name(name.to_owned()), 0);
                Ok((listed.get(name).cloned().unwrap_or_else(unlisted), *frame))
            }
            _ => Err(stale(parent)),
        }
    }

    fn describe_value(&mut self, object: &mut Json, value: Value, path: String, frame: Option<StackFrame>) {
        object["type"] = value.ty.into();
        object["presentationHint"] = json!({ "attributes": ["readOnly", value.state.name()] });
        self.link(object, value.children, path, frame);
    }

    fn link(&mut self, object: &mut Json, to: Option<Children>, path: String, frame: Option<StackFrame>) {
        object["variablesReference"] = 0.into();
        if let Some(children) = to {
            let count = children.count;
            object[if count > PAGED_ABOVE { "indexedVariables" } else { "namedVariables" }] = count.into();
            object["variablesReference"] =
                self.handles.add(Handle::Children(Parent { children, listed: HashMap::new(), path, frame })).into();
        }
    }
}

fn stale(reference: usize) -> Refusal {
    Refusal::Stale("value", reference.to_string())
}
