//! Values as rows that open and close, read a page at a time.

use std::collections::HashMap;

use stackmark_map::target::{Children, State, Value, Values};
use stackmark_report::{child_expression, known_text, label_text};
use stackmark_tools::expression::quoted;
use stackmark_tools::{Label, Outline};

const PAGE: usize = 50;

/// Rows are known by the expression for their value, so what is open stays open from one stop to the next.
#[derive(Default)]
pub(super) struct Tree {
    pub rows: Vec<Row>,
    /// How many children are shown of each open value.
    open: HashMap<String, usize>,
    /// The texts at the previous stop.
    previous: HashMap<String, String>,
}

pub(super) struct Row {
    pub depth: usize,
    pub expression: String,
    pub content: Content,
}

pub(super) enum Content {
    Value {
        name: String,
        ty: String,
        state: State,
        text: Option<String>,
        /// Absent if it has no children.
        is_open: Option<bool>,
        changed: bool,
    },
    /// How many more children the expression's value has.
    More(usize),
}

impl Tree {
    pub fn show_roots(&mut self, values: &dyn Values, roots: Vec<(String, Value)>) {
        self.rows.clear();
        for (name, value) in roots {
            self.push(values, 0, quoted(&name), name, value);
        }
    }

    pub fn show_children(&mut self, values: &dyn Values, expression: &str, parent: Option<Value>) {
        self.rows.clear();
        if let Some(children) = parent.and_then(|parent| parent.children) {
            self.push_children(values, 0, expression, &children);
        }
    }

    pub fn keep_for_comparison(&mut self) {
        let text =
            |row: Row| if let Content::Value { text, .. } = row.content { Some((row.expression, text?)) } else { None };
        self.previous = self.rows.drain(..).filter_map(text).collect();
    }

    /// Opens or closes a row, or with `None` does whichever changes it. The rows must then be read again.
    pub fn set_open(&mut self, row: usize, wanted: Option<bool>) {
        let Some(Row { expression, content, .. }) = self.rows.get(row) else { return };
        match *content {
            Content::More(_) if wanted != Some(false) => *self.open.entry(expression.clone()).or_insert(PAGE) += PAGE,
            Content::Value { is_open: Some(false), .. } if wanted != Some(false) => {
                self.open.insert(expression.clone(), PAGE);
            }
            Content::Value { is_open: Some(true), .. } if wanted != Some(true) => _ = self.open.remove(expression),
            _ => {}
        }
    }

    fn push(&mut self, values: &dyn Values, depth: usize, expression: String, name: String, value: Value) {
        let text = known_text(&Outline::of(values, &value));
        let Value { ty, state, children, .. } = value;
        let is_open = children.as_ref().map(|_| self.open.contains_key(&expression));
        let changed = self.previous.get(&expression).zip(text.as_ref()).is_some_and(|(old, new)| old != new);
        let content = Content::Value { name, ty, state, text, is_open, changed };
        self.rows.push(Row { depth, expression: expression.clone(), content });
        if let Some(children) = children.filter(|_| is_open == Some(true)) {
            self.push_children(values, depth + 1, &expression, &children);
        }
    }

    fn push_children(&mut self, values: &dyn Values, depth: usize, parent: &str, children: &Children) {
        let Children { count, ref node } = *children;
        let shown = self.open.get(parent).map_or(PAGE, |&shown| shown).min(count);
        for (place, (key, child)) in values.children(node, 0..shown).into_iter().enumerate() {
            let label = Label::of(values, key);
            self.push(values, depth, child_expression(parent, &label, place), label_text(&label), child);
        }
        if shown < count {
            self.rows.push(Row { depth, expression: parent.to_owned(), content: Content::More(count - shown) });
        }
    }
}
