//! Where built code first differs from the code that it should be.

use std::collections::BTreeSet;
use std::fmt;

use stackmark_map::SourceMap;
use stackmark_tvm_asm::{CodeTree, LimitError, Listing, Method, Row};
use tycho_types::cell::{Cell, CellBuilder};

use crate::position::position;

/// The first difference, with methods taken in the order of their ids. Displays as a sentence without a subject.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Difference {
    /// Only the expected code has a method of this id.
    Missing(i64),
    /// Only the built code has this procedure.
    Extra(String),
    /// Both have the procedure, with other code.
    Changed {
        /// Its name.
        procedure: String,
        /// The function, file and line of the first instruction that differs, as far as the map tells.
        place: Option<String>,
        /// That instruction as built and as expected. Absent if only data or the layout in cells differs.
        instructions: Option<(String, String)>,
    },
    /// All methods are the same, or there are none.
    Dispatcher,
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Missing(id) => write!(f, "the expected code has a procedure with id {id}, and the sources give none"),
            Self::Extra(name) => {
                write!(f, "the sources give the procedure {name}, and the expected code has none of its id")
            }
            Self::Changed { procedure, place, instructions } => {
                write!(f, "the first procedure that differs is {procedure}")?;
                place.iter().try_for_each(|place| write!(f, ", in {place}"))?;
                match instructions {
                    Some((built, expected)) => write!(f, ": it has `{built}` where `{expected}` is expected"),
                    None => f.write_str(": it has the same instructions, with other data in cells"),
                }
            }
            Self::Dispatcher => f.write_str("the code differs outside its procedures"),
        }
    }
}

/// Compares `built`, whose map is `map`, with `expected`.
pub fn first_difference(built: &Cell, map: &SourceMap, expected: &Cell) -> Result<Option<Difference>, LimitError> {
    if built.repr_hash() == expected.repr_hash() {
        return Ok(None);
    }
    let trees = [CodeTree::new(built)?, CodeTree::new(expected)?];
    let listings = [Listing::of(&trees[0])?, Listing::of(&trees[1])?];
    let ids: BTreeSet<i64> = listings.iter().flat_map(|listing| &listing.methods).map(|method| method.id).collect();
    let name = |id| match map.functions.iter().find(|function| function.method_id == Some(id)) {
        Some(function) => format!("`{}` (id {id})", function.name),
        None => format!("with id {id}"),
    };
    let differs = |id| match listings.each_ref().map(|listing| listing.methods.iter().find(|method| method.id == id)) {
        [None, _] => Some(Difference::Missing(id)),
        [_, None] => Some(Difference::Extra(name(id))),
        [Some(own), Some(other)] if body(&trees[0], own) == body(&trees[1], other) => None,
        [Some(own), Some(other)] => {
            let mut rows = listings[0].rows[own.rows.clone()].iter().zip(&listings[1].rows[other.rows.clone()]);
            // Code that grows moves into references and further cells, which is only the symptom.
            let is_layout = |row: &Row| ["REF", "PUSHCONT"].iter().any(|word| row.mnemonic.contains(word));
            let first =
                rows.clone().find(|(own, other)| own.text != other.text && !(is_layout(own) && is_layout(other)));
            let first = first.or_else(|| rows.find(|(own, other)| own.text != other.text));
            let (place, instructions) = (
                first.and_then(|(own, _)| place(map, own)),
                first.map(|(own, other)| (own.text.clone(), other.text.clone())),
            );
            Some(Difference::Changed { procedure: name(id), place, instructions })
        }
    };
    Ok(Some(ids.into_iter().find_map(differs).unwrap_or(Difference::Dispatcher)))
}

/// A method's code without its label, which depends on the other methods' ids.
fn body(tree: &CodeTree, method: &Method) -> Option<Cell> {
    let mut code = tree.cell(method.entry.node).as_slice().ok()?;
    code.skip_first(method.entry.offset.0, 0).ok()?;
    CellBuilder::build_from(code).ok()
}

fn place(map: &SourceMap, row: &Row) -> Option<String> {
    let position = position(row.place);
    let frame = *map.source_frames(position).first()?;
    let is_exact = map.site(position)?.owner.is_some_and(|owner| !map[owner].approximate);
    let line = frame.span.filter(|_| is_exact).map(|span| format!(" at {}:{}", map[span.file].path, span.start.line));
    Some(format!("`{}`{}", map[frame.function].name, line.unwrap_or_default()))
}
