//! Reading the chains of `store_…` calls that end in `set_data`.
//!
//! This evaluates expressions to what is known of them without a run. It follows a call into a function that only
//! returns an expression, and a variable to its value if that is assigned once. All else is a value of unknown shape.

use stackmark_map::{Constant, NamedConstant};

use crate::syntax::func::{Class, Cursor, Declarations, Header};

/// How deeply expressions, calls and variables are followed.
const MAX_DEPTH: u32 = 32;
/// How many expressions are read for one statement, since each call may double them.
const MAX_EXPRESSIONS: u32 = 10_000;

/// What one call stores.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct Piece<'a> {
    pub shape: Shape<'a>,
    /// The variable that it is computed from, if there is just one.
    pub variable: Option<&'a str>,
}

#[derive(Clone, PartialEq, Eq)]
pub(super) enum Shape<'a> {
    Integer {
        bits: u32,
        signed: bool,
    },
    Coins,
    Slice,
    /// With what the cell holds, if that is known.
    Reference(Option<Vec<Piece<'a>>>),
    MaybeReference,
}

/// What is known of an expression's value.
#[derive(Clone, Default)]
struct Known<'a> {
    form: Form<'a>,
    variable: Option<&'a str>,
}

#[derive(Clone, Default)]
enum Form<'a> {
    #[default]
    Unknown,
    Number(u32),
    Builder(Vec<Piece<'a>>),
    Cell(Vec<Piece<'a>>),
}

/// The function that an expression is in, with its arguments if it is read for one call.
struct Scope<'s, 'a> {
    function: &'s Header<'a>,
    arguments: &'s [Known<'a>],
}

struct Reader<'s, 'a> {
    declarations: &'s Declarations<'a>,
    constants: &'s [NamedConstant],
    depth: u32,
    expressions: u32,
    written: Vec<Vec<Piece<'a>>>,
}

/// The contents of each cell that a statement of these functions gives to `set_data`, where they are known.
pub(super) fn written_to_storage<'a>(
    functions: &[&str],
    declarations: &Declarations<'a>,
    constants: &[NamedConstant],
) -> Vec<Vec<Piece<'a>>> {
    let mut reader = Reader { declarations, constants, depth: 0, expressions: 0, written: Vec::new() };
    for function in functions.iter().filter_map(|name| declarations.bodies.get(name)) {
        if !places_in(function).any(|place| place.token().text.trim_start_matches('.') == "set_data") {
            continue;
        }
        for mut place in places_in(function) {
            if matches!(place.last().text, "{" | "}" | ";" | "return") {
                reader.expressions = 0;
                reader.expression(&mut place, &Scope { function, arguments: &[] });
            }
        }
    }
    reader.written
}

/// A cursor at each token of a function's body.
fn places_in<'a>(function: &Header<'a>) -> impl Iterator<Item = Cursor<'a>> {
    let mut cursor = function.body.clone();
    let mut depth = 0;
    std::iter::from_fn(move || {
        match cursor.fixed() {
            "{" => depth += 1,
            "}" => depth -= 1,
            _ => {}
        }
        cursor.advance();
        (depth > 0 && cursor.token().class != Class::End).then(|| cursor.clone())
    })
}

impl<'a> Reader<'_, 'a> {
    /// Reads up to the comma, the semicolon or the closing bracket that ends an expression.
    fn expression(&mut self, cursor: &mut Cursor<'a>, scope: &Scope<'_, 'a>) -> Known<'a> {
        const ENDS: [&str; 6] = [",", ";", ")", "]", "{", "}"];
        let start = cursor.clone();
        self.expressions += 1;
        if self.depth < MAX_DEPTH && self.expressions < MAX_EXPRESSIONS {
            self.depth += 1;
            let known = self.chain(cursor, scope);
            self.depth -= 1;
            if let Some(known) = known
                && ENDS.contains(&cursor.fixed())
            {
                return known;
            }
        }
        *cursor = start.clone();
        cursor.skip_to(&ENDS);
        Known { form: Form::Unknown, variable: self.only_variable(start, cursor, scope) }
    }

    /// An operand, and the methods that are called on it. Absent if it is something else, or a call that is not known.
    fn chain(&mut self, cursor: &mut Cursor<'a>, scope: &Scope<'_, 'a>) -> Option<Known<'a>> {
        let first = cursor.advance();
        let mut known = match first.class {
            Class::Number => Known { form: first.text.parse().map_or(Form::Unknown, Form::Number), variable: None },
            Class::Name if cursor.fixed() == "(" => self.call(first.text, Vec::new(), cursor, scope)?,
            Class::Name => self.name(first.text, scope),
            _ => return None,
        };
        while cursor.token().class == Class::Method {
            let method = cursor.advance().text.strip_prefix('.')?;
            known = self.call(method, vec![known], cursor, scope)?;
        }
        Some(known)
    }

    /// `arguments` come before those in the parentheses at `cursor`.
    fn call(
        &mut self,
        name: &str,
        mut arguments: Vec<Known<'a>>,
        cursor: &mut Cursor<'a>,
        scope: &Scope<'_, 'a>,
    ) -> Option<Known<'a>> {
        cursor.expect("(").ok()?;
        while !cursor.eat(")") {
            arguments.push(self.expression(cursor, scope));
            if !cursor.eat(",") && cursor.fixed() != ")" {
                return None;
            }
        }
        let Some(function) = self.declarations.bodies.get(name) else {
            return Some(Known { form: self.primitive(name, &arguments)?, variable: None });
        };
        let mut body = function.body.clone();
        if !(body.eat("{") && body.eat("return")) || function.parameters.len() != arguments.len() {
            return None;
        }
        let result = self.expression(&mut body, &Scope { function, arguments: &arguments });
        matches!(result.form, Form::Builder(_) | Form::Cell(_)).then_some(result)
    }

    /// What a function of the standard library gives.
    fn primitive(&mut self, name: &str, arguments: &[Known<'a>]) -> Option<Form<'a>> {
        let forms: Vec<&Form> = arguments.iter().map(|argument| &argument.form).collect();
        let (pieces, shape) = match (name, forms.as_slice()) {
            ("begin_cell", []) => return Some(Form::Builder(Vec::new())),
            ("end_cell", [Form::Builder(pieces)]) => return Some(Form::Cell(pieces.clone())),
            ("set_data", [Form::Cell(pieces)]) => {
                self.written.push(pieces.clone());
                return Some(Form::Unknown);
            }
            ("store_builder", [Form::Builder(first), Form::Builder(second)]) => {
                return Some(Form::Builder([first.as_slice(), second].concat()));
            }
            ("store_uint" | "store_int", &[Form::Builder(pieces), _, &Form::Number(bits @ 1..=257)]) => {
                (pieces, Shape::Integer { bits, signed: name == "store_int" })
            }
            ("store_coins" | "store_grams", &[Form::Builder(pieces), _]) => (pieces, Shape::Coins),
            ("store_slice", &[Form::Builder(pieces), _]) => (pieces, Shape::Slice),
            ("store_dict" | "store_maybe_ref", &[Form::Builder(pieces), _]) => (pieces, Shape::MaybeReference),
            ("store_ref", &[Form::Builder(pieces), Form::Cell(inner)]) => {
                (pieces, Shape::Reference(Some(inner.clone())))
            }
            ("store_ref", &[Form::Builder(pieces), _]) => (pieces, Shape::Reference(None)),
            (_, &[Form::Builder(pieces), _]) => (pieces, self.shape_stored_by_instruction(name)?),
            _ => return None,
        };
        let mut pieces = pieces.clone();
        pieces.push(Piece { shape, variable: arguments[1].variable });
        // No cell has more.
        (pieces.len() <= 1023 + 4).then_some(Form::Builder(pieces))
    }

    /// What an `asm` function stores, if it is one instruction such as `16 STU`.
    fn shape_stored_by_instruction(&self, function: &str) -> Option<Shape<'a>> {
        let (bits, mnemonic) = self.declarations.instructions.get(function)?.split_once(' ')?;
        let signed = match mnemonic.trim() {
            "STI" | "STIR" => true,
            "STU" | "STUR" => false,
            _ => return None,
        };
        Some(Shape::Integer { bits: bits.parse().ok()?, signed })
    }

    fn name(&mut self, name: &'a str, scope: &Scope<'_, 'a>) -> Known<'a> {
        if let Some(argument) = scope.argument(name) {
            return argument.clone();
        }
        if self.declarations.constants.contains_key(name) {
            return Known { form: self.constant(name).map_or(Form::Unknown, Form::Number), variable: None };
        }
        let is_parameter = scope.function.parameters.iter().any(|(parameter, _)| parameter.text == name);
        let form = match only_assignment(scope.function, name) {
            Some(mut value) if !is_parameter && !self.declarations.globals.contains_key(name) => {
                self.expression(&mut value, scope).form
            }
            _ => Form::Unknown,
        };
        Known { form, variable: Some(name) }
    }

    fn constant(&self, name: &str) -> Option<u32> {
        let constant = self.constants.iter().find(|constant| constant.name == name)?;
        let Constant::Integer(decimal) = &constant.parts.first()?.value else { return None };
        decimal.parse().ok()
    }

    /// The variable that the tokens from `start` to `end` name, if they name one and no other.
    fn only_variable(&self, mut start: Cursor<'a>, end: &Cursor<'a>, scope: &Scope<'_, 'a>) -> Option<&'a str> {
        let mut variables = Vec::new();
        while start.token().range.start < end.token().range.start {
            let token = start.advance();
            let is_value = token.class == Class::Name && start.fixed() != "(";
            if is_value && !self.declarations.constants.contains_key(token.text) {
                variables.push(scope.argument(token.text).map_or(Some(token.text), |argument| argument.variable));
            }
        }
        variables.dedup();
        if let [only] = variables[..] { only } else { None }
    }
}

impl<'a> Scope<'_, 'a> {
    fn argument(&self, parameter: &str) -> Option<&Known<'a>> {
        self.arguments.get(self.function.parameters.iter().position(|(name, _)| name.text == parameter)?)
    }
}

/// The start of the value of `name = value`, if nothing else in the function may change that variable.
fn only_assignment<'a>(function: &Header<'a>, name: &str) -> Option<Cursor<'a>> {
    let is_after_name = |place: &Cursor| place.last().class == Class::Name && place.last().text == name;
    let changes = |place: &Cursor| place.token().class == Class::Assign || place.token().text.starts_with('~');
    let mut writes = places_in(function).filter(|place| is_after_name(place) && changes(place));
    let (Some(mut write), None) = (writes.next(), writes.next()) else { return None };
    (write.advance().text == "=").then_some(write)
}
