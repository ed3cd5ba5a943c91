//! Values as the debugger prints them, read into the stack entries that the program itself would have.
//!
//! The type leads the reading, so `5` may be an integer or a union's variant, and `{…}` a struct or a map. Whatever the
//! debugger prints whole reads back as the same value, or is refused because it could be two: `5 as int8` settles that.

mod scalars;
mod text;

use std::path::Path;

use stackmark_map::{Field, Tables, Type, TypeId, TypeKind, Variant};
use tycho_types::cell::{Cell, CellFamily};
use tycho_types::dict::{SetMode, dict_insert};

use self::text::{Read, Refusal, Text};
use super::pack::pack;
use super::unpack::boxed;
use crate::argument::MAX_TUPLE;
use crate::{ArgumentError, Entry, parse_cell_in};

/// How deeply values may nest, and how many may be tried. Each variant of a union is a try.
const MAX_NESTING: u32 = 200;
const MAX_TRIES: u32 = 1_000_000;

/// Reads a value of type `ty`, such as `Point { x: 1, y: 2 }` or `{0: 100}`, and gives its stack entries.
///
/// Raw data in it is written as for [`parse_argument`](crate::parse_argument), with paths that start at `folder`.
pub fn parse_typed(tables: &Tables, ty: TypeId, text: &str, folder: &Path) -> Result<Vec<Entry>, ArgumentError> {
    let mut reader = Reader::new(tables, text, folder);
    let entries = reader.value(ty)?;
    Ok(reader.finish(entries)?)
}

/// Reads a cell: as [`parse_cell_in`] does, or as the struct that is serialized in it. The struct's name may be left
/// out if it is the only one of the `expected` types.
pub fn parse_typed_cell(
    tables: &Tables,
    expected: &[TypeId],
    text: &str,
    folder: &Path,
) -> Result<Cell, ArgumentError> {
    let mut reader = Reader::new(tables, text, folder);
    let cell = match (expected, reader.text.0.starts_with('{')) {
        (&[only], true) => reader.serialized(only)?,
        (_, true) => return Err(reader.text.refuse("expected the name of a struct").into()),
        (_, false) if reader.is_at_named_data() => reader.named_data()?,
        (_, false) => return parse_cell_in(folder, text),
    };
    Ok(reader.finish(cell)?)
}

struct Reader<'a, 't> {
    tables: &'a Tables,
    folder: &'a Path,
    text: Text<'t>,
    nesting: u32,
    tries: u32,
    /// How many values were written as something else than they are, such as a cell as a slice.
    conversions: u32,
}

impl<'a, 't> Reader<'a, 't> {
    fn new(tables: &'a Tables, text: &'t str, folder: &'a Path) -> Self {
        Self { tables, folder, text: Text(text.trim()), nesting: 0, tries: 0, conversions: 0 }
    }

    fn finish<T>(self, value: T) -> Read<'t, T> {
        if self.text.0.is_empty() { Ok(value) } else { Err(self.text.refuse("expected the end")) }
    }

    fn expected(&self, ty: &Type) -> Refusal<'t> {
        self.text.refuse(format_args!("expected a value of type `{}`", ty.name))
    }

    fn value(&mut self, id: TypeId) -> Read<'t, Vec<Entry>> {
        self.tries += 1;
        if self.nesting == MAX_NESTING || self.tries > MAX_TRIES {
            let problem = format!("a value nests at most {MAX_NESTING} deep, and has at most {MAX_TRIES} parts");
            return Err(Refusal { unread: 0, ..self.text.refuse(problem) });
        }
        let (declared, ty) = (&self.tables[id], self.tables.unaliased(id));
        self.nesting += 1;
        let entries = match &ty.kind {
            TypeKind::Void => self.tensor(ty, &[]),
            TypeKind::Tensor { fields } => self.tensor(ty, fields),
            TypeKind::Struct { fields, .. } => self.record(declared, ty, fields),
            TypeKind::Union { tag_offset, variants } => self.union(declared, *tag_offset, variants),
            TypeKind::Nullable { .. } if self.text.eat_name("null") => Ok(vec![Entry::null()]),
            TypeKind::Nullable { inner } => self.value(*inner),
            _ => self.single(ty).map(|entry| vec![entry]),
        };
        self.nesting -= 1;
        let entries = entries?;
        let _ = self.text.eat_cast(&declared.name) || self.text.eat_cast(&ty.name);
        Ok(entries)
    }

    fn single(&mut self, ty: &Type) -> Read<'t, Entry> {
        let start = self.text;
        match ty.kind {
            TypeKind::Tuple { ref items } if self.text.eat("[") => {
                Ok(Entry::tuple(self.in_order(items.iter().copied(), "]")?.into_iter().map(boxed)))
            }
            TypeKind::Array { element } if self.text.eat("[") => match self.items(element)? {
                items if items.len() <= MAX_TUPLE => Ok(Entry::tuple(items)),
                _ => Err(self.text.refuse_from(start, format_args!("an array has at most {MAX_TUPLE} items"))),
            },
            TypeKind::List { element } if self.text.eat("[") => {
                Ok(self.items(element)?.into_iter().rfold(Entry::null(), |tail, head| Entry::tuple([head, tail])))
            }
            TypeKind::Map { key, value } if self.text.eat("{") => self.map(key, value),
            TypeKind::Cell { content: Some(content) } if self.text.eat("cell(") => {
                let cell = self.serialized(content)?;
                self.text.expect(")").map(|()| Entry::cell(cell))
            }
            _ => self.scalar(ty),
        }
    }

    /// One value of each type, up to the `closing` bracket.
    fn in_order(&mut self, types: impl Iterator<Item = TypeId>, closing: &str) -> Read<'t, Vec<Vec<Entry>>> {
        let mut values = Vec::new();
        for ty in types {
            values.push(self.value(ty)?);
            self.text.end_item(closing)?;
        }
        self.text.expect(closing).map(|()| values)
    }

    fn items(&mut self, element: TypeId) -> Read<'t, Vec<Entry>> {
        let mut items = Vec::new();
        while !self.text.eat("]") {
            items.push(boxed(self.value(element)?));
            self.text.end_item("]")?;
        }
        Ok(items)
    }

    fn tensor(&mut self, ty: &Type, fields: &[Field]) -> Read<'t, Vec<Entry>> {
        if !self.text.eat("(") {
            return Err(self.expected(ty));
        }
        Ok(self.in_order(fields.iter().map(|field| field.ty), ")")?.concat())
    }

    /// The fields may come in any order. A map does not know their defaults, so each must be there.
    fn record(&mut self, declared: &Type, ty: &Type, fields: &[Field]) -> Read<'t, Vec<Entry>> {
        let start = self.text;
        let is_own = |name: &&str| is_named(declared, name) || is_named(ty, name);
        let name = start.struct_name().filter(is_own).unwrap_or_default();
        if !(self.text.eat(name) && self.text.eat("{")) {
            return Err(self.expected(declared));
        }
        let mut values: Vec<Option<Vec<Entry>>> = vec![None; fields.len()];
        while !self.text.eat("}") {
            let here = self.text;
            let Some(index) = fields.iter().position(|field| starts_field(here, &field.name)) else {
                return Err(here.refuse(format_args!("expected a field of `{}` ({})", ty.name, listed(fields.iter()))));
            };
            let field = &fields[index];
            self.text.eat(&field.name);
            self.text.eat(":");
            if values[index].replace(self.value(field.ty)?).is_some() {
                return Err(self.text.refuse_from(here, format_args!("field `{}` is given twice", field.name)));
            }
            self.text.end_item("}")?;
        }
        let missing = listed(fields.iter().zip(&values).filter(|(_, value)| value.is_none()).map(|(field, _)| field));
        if !missing.is_empty() {
            return Err(self.text.refuse_from(start, format_args!("`{}` lacks {missing}", ty.name)));
        }
        Ok(values.into_iter().flatten().flatten().collect())
    }

    /// The one variant that the text is a value of, with the fewest conversions.
    fn union(&mut self, ty: &Type, tag_offset: u32, variants: &[Variant]) -> Read<'t, Vec<Entry>> {
        let (start, conversions) = (self.text, self.conversions);
        let mut refusal = self.expected(ty);
        let mut readings = Vec::new();
        for variant in variants {
            (self.text, self.conversions) = (start, conversions);
            match self.value(variant.ty) {
                Ok(value) if self.text.is_at_end_of_value() || self.text.eat_cast(&ty.name) => {
                    readings.push((self.conversions, variant, value, self.text));
                }
                Err(other) if other.unread < refusal.unread => refusal = other,
                Ok(_) | Err(_) => {}
            }
        }
        readings.sort_by_key(|(conversions, ..)| *conversions);
        let (conversions, variant, value, end) = match readings.as_slice() {
            [] => return Err(refusal),
            [(fewest, first, _, end), (next, second, ..), ..] if fewest == next => {
                let (first, second) = (&self.tables[first.ty].name, &self.tables[second.ty].name);
                let problem = format!("the value could be `{first}` or `{second}`: add `as {first}` after it");
                return Err(end.refuse_from(start, problem));
            }
            [best, ..] => best,
        };
        (self.text, self.conversions) = (*end, *conversions);
        let mut entries = vec![Entry::null(); ty.size as usize];
        for (place, entry) in entries.iter_mut().skip(variant.offset as usize).zip(value) {
            place.clone_from(entry);
        }
        if let Some(tag) = entries.get_mut(tag_offset as usize) {
            *tag = Entry::integer(variant.tag);
        }
        Ok(entries)
    }

    fn map(&mut self, key: TypeId, value: TypeId) -> Read<'t, Entry> {
        let mut root = None;
        while !self.text.eat("}") {
            let start = self.text;
            let key = self.serialized(key)?;
            self.text.expect(":")?;
            let value = self.serialized(value)?;
            let (key_bits, value) = (key.bit_len(), value.as_slice_allow_exotic());
            let key = &mut key.as_slice_allow_exotic();
            let problem = match dict_insert(&mut root, key, key_bits, &value, SetMode::Add, Cell::empty_context()) {
                Ok(true) => None,
                Ok(false) => Some("the key is given twice"),
                Err(_) => Some("the entry does not fit in a cell"),
            };
            problem.map_or(Ok(()), |problem| Err(self.text.refuse_from(start, problem)))?;
            self.text.end_item("}")?;
        }
        Ok(Entry::maybe_cell(root))
    }

    /// A value as the cell that holds it. Data that its type cannot show prints as a slice, and is taken as one.
    fn serialized(&mut self, ty: TypeId) -> Read<'t, Cell> {
        let start = self.text;
        let refusal = match self.value(ty) {
            Ok(entries) => return pack(self.tables, ty, &entries).map_err(|error| self.text.refuse_from(start, error)),
            Err(refusal) => refusal,
        };
        if !start.0.starts_with("x{") {
            return Err(refusal);
        }
        (self.text, self.conversions) = (start, self.conversions + 1);
        parse_cell_in(self.folder, self.text.raw()).map_err(|error| start.refuse(error))
    }

    fn is_at_named_data(&self) -> bool {
        self.text.0.starts_with("cell(") || self.text.struct_name().is_some()
    }

    /// `Name { … }` or `cell(Name { … })`, where no type says what the data is.
    fn named_data(&mut self) -> Read<'t, Cell> {
        let is_wrapped = self.text.eat("cell(");
        let name = self.text.struct_name().ok_or_else(|| self.text.refuse("expected the name of a struct"))?;
        let all = (0..self.tables.types.len()).map(TypeId::from_index);
        let mut structs: Vec<_> =
            all.filter(|&id| matches!(self.tables.unaliased(id).kind, TypeKind::Struct { .. })).collect();
        let has_structs = !structs.is_empty();
        structs.retain(|&id| is_named(&self.tables[id], name));
        let problem = match structs[..] {
            [] if has_structs => format!("the program uses no struct named `{name}`"),
            [] => format!("`{name}` is not known, since the code has no map with structs: give a raw cell"),
            [first, ..] if structs.iter().all(|&id| self.tables[id].name == self.tables[first].name) => {
                let cell = self.serialized(first)?;
                return if is_wrapped { self.text.expect(")").map(|()| cell) } else { Ok(cell) };
            }
            _ => format!("`{name}` needs its type arguments"),
        };
        Err(self.text.refuse(problem))
    }
}

/// Whether a type may be called so: by its whole name, or by what comes before its type arguments.
fn is_named(ty: &Type, name: &str) -> bool {
    let (own, name) = (ty.name.replace(' ', ""), name.replace(' ', ""));
    own.strip_prefix(&name).is_some_and(|rest| rest.is_empty() || rest.starts_with('<'))
}

fn starts_field(mut text: Text<'_>, name: &str) -> bool {
    text.eat(name) && text.eat(":")
}

fn listed<'f>(fields: impl Iterator<Item = &'f Field>) -> String {
    fields.map(|field| format!("`{}`", field.name)).collect::<Vec<_>>().join(", ")
}
