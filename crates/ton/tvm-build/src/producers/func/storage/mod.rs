//! The type of a FunC contract's storage, which FunC does not declare.
//!
//! Nearly every contract writes its storage with one chain of calls, such as
//! `set_data(begin_cell().store_coins(balance).store_slice(owner).end_cell())`. Each such chain gives a struct, whose
//! fields are named after the variables that go into them. A chain with a link that we do not understand gives none.
//! A wrong guess at a slice's length does no harm: data is shown as a type only if that reads it to its last bit.

mod chains;

use stackmark_map::{Field, NamedConstant, TypeId, TypeKind};

use self::chains::{Piece, Shape, written_to_storage};
use crate::syntax::func::Declarations;
use crate::syntax::routine::Types;

/// The forms of storage that the functions with these names write, in their order.
pub(super) fn types(
    functions: &[&str],
    declarations: &Declarations,
    constants: &[NamedConstant],
    types: &mut Types,
) -> Vec<TypeId> {
    // Data that two structs can read is shown as neither, so of those that read the same data one is kept.
    let mut forms: Vec<Vec<Piece>> = Vec::new();
    for pieces in written_to_storage(functions, declarations, constants) {
        match forms.iter_mut().find(|known| reads_the_same(known, &pieces)) {
            Some(known) if count_names(&pieces) > count_names(known) => *known = pieces,
            Some(_) => {}
            None => forms.push(pieces),
        }
    }
    forms.retain(|pieces| !pieces.is_empty());
    forms.iter().map(|pieces| add_struct("Storage", pieces, types)).collect()
}

fn reads_the_same(a: &[Piece], b: &[Piece]) -> bool {
    let same = |(a, b): (&Piece, &Piece)| match (&a.shape, &b.shape) {
        (Shape::Reference(_), Shape::Reference(_)) => true,
        (a, b) => a == b,
    };
    a.len() == b.len() && a.iter().zip(b).all(same)
}

fn count_names(pieces: &[Piece]) -> usize {
    let mut count = 0;
    for piece in pieces {
        count += usize::from(piece.variable.is_some());
        if let Shape::Reference(Some(inner)) = &piece.shape {
            count += count_names(inner);
        }
    }
    count
}

fn add_struct(name: &str, pieces: &[Piece], types: &mut Types) -> TypeId {
    let mut fields: Vec<Field> = Vec::new();
    for (offset, piece) in (0..).zip(pieces) {
        // Globals are often named `storage::balance`.
        let own_name = piece.variable.and_then(|variable| variable.rsplit("::").next());
        let field = match own_name {
            Some(own) if !own.is_empty() && fields.iter().all(|field| field.name != own) => own.to_owned(),
            _ => format!("field{offset}"),
        };
        let ty = add_shape(&format!("{name}::{field}"), &piece.shape, types);
        fields.push(Field { name: field, ty, offset });
    }
    types.add(name, fields.len() as u32, TypeKind::Struct { fields, prefix: None, custom_serializer: false })
}

/// `name` is for the struct in a cell, if the shape is one.
fn add_shape(name: &str, shape: &Shape, types: &mut Types) -> TypeId {
    match shape {
        &Shape::Integer { bits, signed } => {
            let name = format!("{}int{bits}", if signed { "" } else { "u" });
            types.add(&name, 1, TypeKind::Integer { bits: Some(bits), signed })
        }
        Shape::Coins => types.add("coins", 1, TypeKind::Coins),
        Shape::Slice => {
            let inner = types.add("address", 1, TypeKind::Address { any: false });
            types.add("address?", 1, TypeKind::Nullable { inner })
        }
        Shape::Reference(Some(pieces)) if !pieces.is_empty() => {
            let content = Some(add_struct(name, pieces, types));
            types.add(&format!("Cell<{name}>"), 1, TypeKind::Cell { content })
        }
        Shape::Reference(_) => types.add("cell", 1, TypeKind::Cell { content: None }),
        Shape::MaybeReference => {
            let inner = types.add("cell", 1, TypeKind::Cell { content: None });
            types.add("cell?", 1, TypeKind::Nullable { inner })
        }
    }
}
