//! The expressions that Tolk allows in a constant.

use num_bigint::BigInt;
use stackmark_map::{Field, TypeId, TypeKind};

use super::literals::{self, Strings};
use super::{Evaluator, Syntax, Value};
use crate::constants::Entry;
use crate::constants::arithmetic::{self, truth};
use crate::constants::strings::Conversion;
use crate::syntax::tolk::{Kind, Node};

impl<'a> Evaluator<'a> {
    pub(super) fn expression(&mut self, (node, text): Syntax<'a>, expected: Option<TypeId>) -> Option<Value> {
        match (node.kind, node.children.as_slice()) {
            (Kind::Integer, _) => self.number("int", node.integer(text)?),
            (Kind::Bool(holds), _) => self.number("bool", truth(holds)),
            (Kind::Null, _) => self.single("null", Entry::Null),
            (Kind::String, _) => {
                let content = self.strings.read(node.text(text))?;
                match self.strings {
                    Strings::Slices => self.single("slice", Conversion::Bytes.apply(&content)?),
                    Strings::Plain | Strings::Escaped => self.single("string", Entry::Text(content)),
                }
            }
            (Kind::Reference, _) => self.constant(node.name(text)?),
            (Kind::Unary(operator), [operand]) => {
                let (_, operand) = self.integer((operand, text))?;
                match operator {
                    "!" => self.number("bool", truth(operand == BigInt::ZERO)),
                    "~" => self.number("int", !operand),
                    "-" => self.number("int", -operand),
                    _ => self.number("int", operand),
                }
            }
            (Kind::And | Kind::Or, [left, right]) => {
                let left = self.integer((left, text))?.1 != BigInt::ZERO;
                let right = self.integer((right, text))?.1 != BigInt::ZERO;
                self.number("bool", truth(if node.kind == Kind::And { left && right } else { left || right }))
            }
            (Kind::Binary(operator), [left, right]) => self.binary(operator, (left, text), (right, text)),
            (Kind::As, [operand, ty]) => {
                let ty = self.resolve(ty.text(text))?;
                Some(self.value_as((operand, text), ty))
            }
            (Kind::Call, [callee, arguments]) => self.call(node.callee_name()?.name(text)?, callee, arguments, text),
            (Kind::Member, [object, member]) => self.member((object, text), member.name(text)?),
            (Kind::Tensor, items) => self.tensor(items, text, expected),
            (Kind::Object, [_, given]) => {
                let ty = match node.child(0) {
                    Some(name) => self.resolve(name.text(text))?,
                    None => expected?,
                };
                self.object(ty, (given, text))
            }
            _ => None,
        }
    }

    /// A value of one entry, of the type with this spelling.
    fn single(&mut self, spelling: &'a str, entry: Entry) -> Option<Value> {
        Some(Value { ty: self.resolve(spelling)?, entries: vec![Some(entry)] })
    }

    fn number(&mut self, spelling: &'a str, value: BigInt) -> Option<Value> {
        self.single(spelling, Entry::Integer(arithmetic::checked(value)?))
    }

    /// The type and the value of an expression that is one integer on the stack, as a boolean is too.
    pub(super) fn integer(&mut self, expression: Syntax<'a>) -> Option<(TypeId, BigInt)> {
        let value = self.value(expression, None)?;
        let [Some(Entry::Integer(integer))] = value.entries.as_slice() else { return None };
        Some((value.ty, integer.clone()))
    }

    fn binary(&mut self, operator: &str, left: Syntax<'a>, right: Syntax<'a>) -> Option<Value> {
        let (left_type, left) = self.integer(left)?;
        let (_, right) = self.integer(right)?;
        let spelling = match operator {
            _ if arithmetic::is_comparison(operator) => "bool",
            "&" | "|" | "^" if self.unaliased(left_type).kind == TypeKind::Bool => "bool",
            // The compiler does not look through an alias for this.
            "+" | "-" if self.types[left_type.index()].kind == TypeKind::Coins => "coins",
            _ => "int",
        };
        self.number(spelling, arithmetic::binary(operator, &left, &right)?)
    }

    /// The compiler lets a constant call only its own functions, so the name tells which is meant.
    fn call(&mut self, name: &str, callee: &'a Node, arguments: &'a Node, text: &'a str) -> Option<Value> {
        let (conversion, spelling) = literals::conversion(name)?;
        // `f("…")`, `string.f("…")` or `"…".f()`.
        let operand = match arguments.children.as_slice() {
            [argument] => argument.child(0)?,
            [] if callee.kind == Kind::Member => callee.child(0)?,
            _ => return None,
        };
        let content = if operand.kind == Kind::String {
            self.strings.read(operand.text(text))?
        } else {
            let value = self.value((operand, text), None)?;
            let [Some(Entry::Text(content))] = value.entries.as_slice() else { return None };
            content.clone()
        };
        self.single(spelling, conversion.apply(&content)?)
    }

    /// `Color.Red`, `POINT.x` or `PAIR.0`.
    fn member(&mut self, (object, text): Syntax<'a>, name: &str) -> Option<Value> {
        if let Some(whole) = self.value((object, text), None) {
            let field = self.fields(whole.ty)?.into_iter().find(|field| field.name == name)?;
            return Some(self.field_of(&whole, &field));
        }
        if object.kind != Kind::Reference {
            return None;
        }
        let ty = self.resolve(object.name(text)?)?;
        let TypeKind::Enum { members, .. } = &self.unaliased(ty).kind else { return None };
        let member = members.iter().find(|member| member.name == name)?;
        Some(Value { ty, entries: vec![Some(Entry::Integer(member.value.parse().ok()?))] })
    }

    fn tensor(&mut self, items: &'a [Node], text: &'a str, expected: Option<TypeId>) -> Option<Value> {
        let mut entries = Vec::new();
        if let Some(ty) = expected
            && let TypeKind::Tensor { fields } = self.unaliased(ty).kind.clone()
            && fields.len() == items.len()
        {
            for (field, item) in fields.iter().zip(items) {
                entries.extend(self.value_as((item, text), field.ty).entries);
            }
            return Some(Value { ty, entries });
        }
        let mut item_types = Vec::new();
        for item in items {
            let value = self.value((item, text), None)?;
            item_types.push(value.ty);
            entries.extend(value.entries);
        }
        Some(Value { ty: self.add_tensor(&item_types), entries })
    }

    /// A literal of the struct `ty`, with the [`Kind::Fields`] that it gives.
    fn object(&mut self, ty: TypeId, (given, text): Syntax<'a>) -> Option<Value> {
        let structure = self.unaliased(ty).clone();
        let TypeKind::Struct { fields, .. } = structure.kind else { return None };
        let without_arguments = structure.name.split('<').next()?;
        let &(declaration, its_text) = self.declared.get(without_arguments)?;

        let mut entries = Vec::new();
        for Field { name, ty, .. } in fields {
            // The shorthand `{ x }` has its name only in its value.
            let is_given = |item: &&Node| item.children[0].name(text) == Some(&name);
            let expression = if let Some(item) = given.children.iter().find(is_given) {
                (item.children.last()?, text)
            } else {
                let is_field = |it: &&Node| it.kind == Kind::StructField && it.name(its_text) == Some(&name);
                let default = declaration.children.iter().find(is_field)?.child(2)?;
                (default, its_text)
            };
            entries.extend(self.value_as(expression, ty).entries);
        }
        Some(Value { ty, entries })
    }
}
