//! FunC's expressions, read for their types and for what they declare, write and call.

use std::ops::Range;

use stackmark_tvm_asm::limits::descend;

use super::declarations::Parsed;
use super::lexer::{Class, Token};
use super::statements::Body;
use super::types::{INT, Ty};
use crate::syntax::Problem;
use crate::syntax::routine::{Call, LocalId, Target};

pub(crate) struct Expression<'a> {
    pub form: Form<'a>,
    pub range: Range<usize>,
}

pub(crate) enum Form<'a> {
    /// A type, which makes declarations of the names after it.
    Type(Ty),
    Local(LocalId),
    Global(&'a str),
    Function(&'a str),
    Tensor(Vec<Expression<'a>>),
    Tuple(Vec<Expression<'a>>),
    Call {
        callee: &'a str,
        last_argument: Range<usize>,
        returns: Ty,
    },
    Assignment(Ty),
    Other(Ty),
}

impl<'a> Body<'a, '_> {
    pub fn type_of(&self, expression: &Expression) -> Ty {
        let all = |items: &[Expression]| items.iter().map(|item| self.type_of(item)).collect();
        match &expression.form {
            Form::Type(ty) | Form::Other(ty) | Form::Assignment(ty) | Form::Call { returns: ty, .. } => ty.clone(),
            Form::Local(local) => self.types[*local].clone(),
            Form::Global(name) => self.declarations.globals[name].1.clone(),
            Form::Function(_) => Ty::Atom("cont"),
            Form::Tensor(items) => Ty::Tensor(all(items)),
            Form::Tuple(items) => Ty::Tuple(all(items)),
        }
    }

    /// Takes in that the expression has this type.
    pub fn constrain(&mut self, expression: &Expression<'a>, ty: &Ty) {
        match (&expression.form, ty) {
            (Form::Local(local), _) => self.types[*local].refine(ty),
            (Form::Global(name), _) => _ = self.declarations.globals.entry(name).and_modify(|it| it.1.refine(ty)),
            (Form::Tensor(items), Ty::Tensor(types)) | (Form::Tuple(items), Ty::Tuple(types))
                if items.len() == types.len() =>
            {
                items.iter().zip(types).for_each(|(item, ty)| self.constrain(item, ty));
            }
            _ => {}
        }
    }

    /// Takes in that a value of this type is written to the expression.
    pub fn assign(&mut self, target: &Expression<'a>, ty: &Ty) {
        self.constrain(target, ty);
        match &target.form {
            Form::Local(local) => self.write(Target::Local(*local), target.range.start),
            Form::Global(name) => self.write(Target::Global((*name).to_owned()), target.range.start),
            Form::Tensor(items) | Form::Tuple(items) => items.iter().for_each(|item| self.assign(item, &Ty::Unknown)),
            _ => {}
        }
    }

    fn finish(&self, form: Form<'a>, start: usize) -> Expression<'a> {
        Expression { form, range: start..self.cursor.last().range.end }
    }

    /// Where it `declares`, each name is a new variable.
    pub fn expression(&mut self, declares: bool) -> Parsed<Expression<'a>> {
        descend(|| {
            let first_local = self.routine.locals.next_key();
            let left = self.operation(declares)?;
            let start = left.range.start;
            if self.cursor.eat("?") {
                self.constrain(&left, &INT);
                let then = self.expression(false)?;
                self.cursor.expect(":")?;
                let (mut ty, otherwise) = (self.type_of(&then), self.expression(false)?);
                ty.refine(&self.type_of(&otherwise));
                return Ok(self.finish(Form::Other(ty), start));
            } else if self.cursor.token().class != Class::Assign {
                return Ok(left);
            }
            let declared = self.declared_since(first_local);
            let is_plain = self.cursor.advance().text == "=";
            let value = self.expression(false)?;
            self.assign(&left, &if is_plain { self.type_of(&value) } else { INT });
            let ty = self.type_of(&left);
            self.constrain(&value, &ty);
            let end = self.span(value.range).end;
            for &local in &declared {
                self.routine.locals[local].visible_from = end;
            }
            self.bring_into_scope(declared);
            Ok(self.finish(Form::Assignment(ty), start))
        })
    }

    /// Operands with operators between and before them. All of those take integers, so their precedence is no matter.
    fn operation(&mut self, declares: bool) -> Parsed<Expression<'a>> {
        let (start, mut ty) = (self.cursor.token().range.start, None);
        let is_operator = |token: &Token| token.class == Class::Operator || token.text == "/%";
        loop {
            while is_operator(self.cursor.token()) {
                ty = Some(if self.cursor.advance().text == "/%" { Ty::Tensor(vec![INT, INT]) } else { INT });
            }
            let operand = self.method_calls(declares)?;
            if ty.is_none() && !is_operator(self.cursor.token()) {
                return Ok(operand);
            }
            self.constrain(&operand, &INT);
            if !is_operator(self.cursor.token()) {
                return Ok(self.finish(Form::Other(ty.unwrap_or(INT)), start));
            }
        }
    }

    fn method_calls(&mut self, declares: bool) -> Parsed<Expression<'a>> {
        let mut object = self.applications(declares)?;
        while self.cursor.token().class == Class::Method {
            let (method, start) = (self.cursor.advance(), object.range.start);
            let known =
                [method.text, &method.text[1..]].into_iter().find(|it| self.declarations.signatures.contains_key(it));
            let modifies = method.text.starts_with('~');
            if modifies {
                self.assign(&object, &Ty::Unknown);
            }
            let argument = self.primary(false)?;
            let mut form = self.call(known.unwrap_or(method.text), method.range.start, Some(object), argument);
            if let (true, Form::Call { returns, .. }) = (modifies, &mut form) {
                *returns = match returns {
                    Ty::Tensor(pair) if pair.len() == 2 => pair.remove(1),
                    _ => Ty::Unknown,
                };
            }
            object = self.finish(form, start);
        }
        Ok(object)
    }

    /// Primaries side by side: a call, or a declaration.
    fn applications(&mut self, declares: bool) -> Parsed<Expression<'a>> {
        let mut left = self.primary(declares)?;
        while matches!(self.cursor.fixed(), "(" | "[") || self.cursor.token().class == Class::Name {
            let right = self.primary(matches!(left.form, Form::Type(_)))?;
            let start = left.range.start;
            let form = match left.form {
                Form::Type(ty) => {
                    self.constrain(&right, &ty);
                    right.form
                }
                Form::Function(callee) => self.call(callee, start, None, right),
                _ => Form::Other(Ty::Unknown),
            };
            left = self.finish(form, start);
        }
        Ok(left)
    }

    fn call(
        &mut self,
        callee: &'a str,
        at: usize,
        object: Option<Expression<'a>>,
        argument: Expression<'a>,
    ) -> Form<'a> {
        let range = argument.range.clone();
        let mut arguments = Vec::from_iter(object);
        match argument.form {
            Form::Tensor(items) => arguments.extend(items),
            _ => arguments.push(argument),
        }
        let signature = self.declarations.signatures.get(callee).cloned().unwrap_or_default();
        if arguments.len() == signature.parameters.len() {
            arguments.iter().zip(&signature.parameters).for_each(|(argument, ty)| self.constrain(argument, ty));
        }
        self.routine.calls.push(Call { name: callee.to_owned(), span: self.span(at..range.end) });
        Form::Call {
            callee,
            last_argument: arguments.pop().map_or(range, |last| last.range),
            returns: signature.returns,
        }
    }

    fn primary(&mut self, declares: bool) -> Parsed<Expression<'a>> {
        let is_type_variable = self.cursor.at_type_variable();
        let token = self.cursor.advance();
        let form = match (token.class, token.text) {
            (Class::Fixed, "(" | "[") => self.brackets(token.text == "[", declares)?,
            (Class::Fixed, "_") => Form::Other(Ty::Unknown),
            (Class::Fixed, "var") => Form::Type(Ty::Unknown),
            (Class::Number, _) => Form::Other(INT),
            (Class::String, text) => {
                Form::Other(if text.ends_with(['u', 'h', 'H', 'c']) { INT } else { Ty::Atom("slice") })
            }
            (Class::Name, _) if is_type_variable => Form::Type(Ty::Entry),
            (Class::Name | Class::Method, _) => self.name(token, declares),
            (_, keyword) => Form::Type(Ty::atom(keyword).ok_or(Problem::Expected("an expression"))?),
        };
        Ok(self.finish(form, token.range.start))
    }

    fn brackets(&mut self, is_tuple: bool, declares: bool) -> Parsed<Form<'a>> {
        let (closer, mut items) = (if is_tuple { "]" } else { ")" }, Vec::new());
        while self.cursor.fixed() != closer && (items.is_empty() || self.cursor.eat(",")) {
            items.push(self.expression(declares)?);
        }
        self.cursor.expect(closer)?;
        let is_type = items.first().is_some_and(|first| matches!(first.form, Form::Type(_)));
        let form = match (is_tuple, items.len()) {
            (false, 1) => return Ok(items.remove(0).form),
            (false, _) => Form::Tensor(items),
            (true, _) => Form::Tuple(items),
        };
        Ok(if is_type { Form::Type(self.type_of(&Expression { form, range: 0..0 })) } else { form })
    }

    /// A global or a constant keeps its meaning even after a type, unless a parameter hides it.
    fn name(&mut self, token: &Token<'a>, declares: bool) -> Form<'a> {
        let local = self.find(token.text);
        if local.is_none() && self.declarations.globals.contains_key(token.text) {
            return Form::Global(token.text);
        } else if let (None, Some(constant)) = (local, self.declarations.constants.get(token.text)) {
            return Form::Other(constant.ty.clone());
        }
        let Some(local) = (if declares { Some(self.declare(token)) } else { local }) else {
            return Form::Function(token.text);
        };
        self.mentions.push((local, self.span(token.range.clone()).start));
        Form::Local(local)
    }
}
