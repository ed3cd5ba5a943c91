//! Analysis a FunC function's body into a [`Routine`].

use std::ops::Range;

use cranelift_entity::{EntityRef, PrimaryMap};
use stackmark_map::{LineColumn, Span, StatementKind, TypeId};
use stackmark_tvm_asm::limits::descend;

use super::declarations::{Cursor, Declarations, Header, Parsed, Signature};
use super::expressions::Form;
use super::lexer::Token;
use super::types::{INT, Ty};
use crate::syntax::routine::{Layout, Local, LocalId, Routine, Step, StepId, Target, Types, Write};

pub(crate) struct Body<'a, 'd> {
    pub cursor: Cursor<'a>,
    pub declarations: &'d mut Declarations<'a>,
    pub routine: Routine,
    pub types: PrimaryMap<LocalId, Ty>,
    /// The locals of each open block, outermost first.
    scopes: Vec<Vec<LocalId>>,
    /// Each local that is named, and where.
    pub mentions: Vec<(LocalId, LineColumn)>,
    /// Each step at which the debug compiler puts a mark, by the offset of that mark.
    starts: Vec<(usize, StepId)>,
    returns: Ty,
    parent: Option<StepId>,
}

/// A function, with what only FunC's producer needs to know of it.
pub(crate) struct ParsedFunction {
    pub routine: Routine,
    /// The byte offset at which the debug compiler places a step, and the step.
    pub starts: Vec<(usize, StepId)>,
    /// Whether it is known how many entries each parameter has.
    pub has_known_parameters: bool,
}

impl<'a, 'd> Body<'a, 'd> {
    /// On an error, also gives its byte offset.
    pub fn read(
        header: Header<'a>,
        declarations: &'d mut Declarations<'a>,
        table: &mut Types,
    ) -> Result<ParsedFunction, (usize, crate::syntax::Problem)> {
        let Header { start, name, inlining, parameters, body: cursor } = header;
        let name_span = cursor.file.span(name.range);
        let routine = Routine::new(name.text.to_owned(), name_span, name_span, inlining);
        let returns = declarations.signatures[name.text].returns.clone();
        let mut body = Self {
            cursor,
            declarations,
            routine,
            types: PrimaryMap::new(),
            scopes: vec![Vec::new()],
            mentions: Vec::new(),
            starts: Vec::new(),
            returns,
            parent: None,
        };
        for (name, ty) in &parameters {
            let local = body.declare(name);
            body.types[local] = ty.clone();
            body.routine.locals[local].is_parameter = true;
        }
        body.bring_into_scope(body.routine.locals.keys().collect());
        body.routine.body = body.statements().map_err(|problem| (body.cursor.token().range.start, problem))?;
        body.routine.span = body.since(start);
        body.close_scope(start);

        let Self { mut routine, types, mentions, starts, returns, declarations, .. } = body;
        let loops: Vec<Span> =
            routine.steps.values().filter(|it| it.kind == StatementKind::Loop).map(|it| it.span).collect();
        for (local, at) in mentions {
            routine.mention(local, at, loops.iter().copied());
        }
        // A type is inferred from every use, so it is known only now.
        for (local, ty) in &types {
            routine.locals[local].layout = ty.layout(table);
        }
        let parameters: Vec<Ty> = types.values().take(parameters.len()).cloned().collect();
        let has_known_parameters = parameters.iter().all(|ty| ty.width().is_some());
        declarations.signatures.insert(name.text, Signature { parameters, returns });
        Ok(ParsedFunction { routine, starts, has_known_parameters })
    }

    pub fn span(&self, range: Range<usize>) -> Span {
        self.cursor.file.span(range)
    }

    fn since(&self, start: usize) -> Span {
        self.span(start..self.cursor.last().range.end.max(start))
    }

    /// A declaration makes a new variable even where its block has one of that name. It is not in scope yet.
    pub fn declare(&mut self, name: &Token) -> LocalId {
        let span = self.span(name.range.clone());
        let local = self.routine.locals.push(Local {
            name: name.text.to_owned(),
            span,
            scope: span,
            visible_from: span.end,
            is_parameter: false,
            live_until: span.start,
            layout: Layout::Typed { ty: TypeId(0), suffixes: Vec::new() },
        });
        self.types.push(Ty::Unknown);
        local
    }

    /// `first` and the locals that were declared after it.
    pub fn declared_since(&self, first: LocalId) -> Vec<LocalId> {
        (first.index()..self.routine.locals.len()).map(LocalId::new).collect()
    }

    /// Until its value is computed, a new variable's name still means the variable that it hides.
    pub fn bring_into_scope(&mut self, locals: Vec<LocalId>) {
        if let Some(scope) = self.scopes.last_mut() {
            scope.extend(locals);
        }
    }

    pub fn find(&self, name: &str) -> Option<LocalId> {
        self.scopes.iter().flatten().copied().rfind(|&local| self.routine.locals[local].name == name)
    }

    pub fn write(&mut self, target: Target, at: usize) {
        self.routine.writes.push(Write { target, at: self.span(at..at).start });
    }

    fn close_scope(&mut self, start: usize) {
        let scope = self.since(start);
        for local in self.scopes.pop().unwrap_or_default() {
            self.routine.locals[local].scope = scope;
        }
    }

    /// `{ … }`, in the scope that is open.
    fn statements(&mut self) -> Parsed<Vec<StepId>> {
        self.cursor.expect("{")?;
        let mut steps = Vec::new();
        while !self.cursor.eat("}") {
            match self.cursor.fixed() {
                ";" => _ = self.cursor.advance(),
                "{" => steps.extend(self.block()?),
                _ => steps.push(self.step(Self::statement)?),
            }
        }
        Ok(steps)
    }

    fn block(&mut self) -> Parsed<Vec<StepId>> {
        let start = self.cursor.token().range.start;
        self.scopes.push(Vec::new());
        let steps = descend(|| self.statements())?;
        self.close_scope(start);
        Ok(steps)
    }

    /// Adds the step that starts at the current token, which `fill` reads.
    fn step(&mut self, fill: fn(&mut Self, StepId) -> Parsed<StatementKind>) -> Parsed<StepId> {
        let (start, parent) = (self.cursor.token().range.start, self.parent);
        let (kind, span) = (StatementKind::Expression, self.span(start..start));
        let step = self.routine.steps.push(Step { kind, span, condition: None, parent, blocks: Vec::new() });
        self.starts.push((start, step));
        self.parent = Some(step);
        self.routine.steps[step].kind = descend(|| fill(self, step))?;
        (self.parent, self.routine.steps[step].span) = (parent, self.since(start));
        Ok(step)
    }

    fn add_block(&mut self, step: StepId) -> Parsed {
        let block = self.block()?;
        self.routine.steps[step].blocks.push(block);
        Ok(())
    }

    fn condition(&mut self, step: StepId) -> Parsed {
        let condition = self.expression(false)?;
        self.constrain(&condition, &INT);
        self.routine.steps[step].condition = Some(self.span(condition.range));
        Ok(())
    }

    fn statement(&mut self, step: StepId) -> Parsed<StatementKind> {
        let keyword = self.cursor.fixed();
        if !matches!(keyword, "return" | "repeat" | "while" | "do" | "try" | "if" | "ifnot" | "elseif" | "elseifnot") {
            return self.simple_statement(step);
        }
        self.cursor.advance();
        match keyword {
            "return" => {
                let value = self.expression(false)?;
                let ty = self.type_of(&value);
                self.returns.refine(&ty);
                self.constrain(&value, &self.returns.clone());
                Ok(StatementKind::Return)
            }
            "repeat" | "while" => {
                self.condition(step)?;
                self.add_block(step)?;
                Ok(StatementKind::Loop)
            }
            "do" => {
                let start = self.cursor.token().range.start;
                self.scopes.push(Vec::new());
                let mut body = self.statements()?;
                // The debug build has an empty statement before the closing brace, which stands for the condition.
                let brace = self.cursor.last().range.start;
                let test = self.step(|body, step| {
                    body.cursor.expect("until")?;
                    body.condition(step)?;
                    Ok(StatementKind::Expression)
                })?;
                self.starts.push((brace, test));
                body.push(test);
                self.routine.steps[step].blocks.push(body);
                self.close_scope(start);
                Ok(StatementKind::Loop)
            }
            "try" => {
                self.add_block(step)?;
                self.cursor.expect("catch")?;
                let start = self.cursor.token().range.start;
                self.scopes.push(Vec::new());
                let first_local = self.routine.locals.next_key();
                let caught = self.expression(true)?;
                self.bring_into_scope(self.declared_since(first_local));
                self.assign(&caught, &Ty::Tensor(vec![Ty::Entry, INT]));
                self.add_block(step)?;
                self.close_scope(start);
                Ok(StatementKind::Try)
            }
            _ => {
                self.condition(step)?;
                self.add_block(step)?;
                if self.cursor.eat("else") {
                    self.add_block(step)?;
                } else if matches!(self.cursor.fixed(), "elseif" | "elseifnot") {
                    let next = self.step(Self::statement)?;
                    self.routine.steps[step].blocks.push(vec![next]);
                }
                Ok(StatementKind::Conditional)
            }
        }
    }

    fn simple_statement(&mut self, step: StepId) -> Parsed<StatementKind> {
        let locals = self.routine.locals.len();
        Ok(match self.expression(false)?.form {
            Form::Assignment(_) if self.routine.locals.len() > locals => StatementKind::Declaration,
            Form::Assignment(_) => StatementKind::Assignment,
            Form::Call { callee: "throw" | "throw_arg", .. } => StatementKind::Throw,
            Form::Call { callee: "throw_if" | "throw_arg_if", .. } => StatementKind::Assert,
            Form::Call { callee: "throw_unless" | "throw_arg_unless", last_argument, .. } => {
                self.routine.steps[step].condition = Some(self.span(last_argument));
                StatementKind::Assert
            }
            _ => StatementKind::Expression,
        })
    }
}
