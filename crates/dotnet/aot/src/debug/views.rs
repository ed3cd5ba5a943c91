//! Which of the library's types stand for something other than their fields.

use stackmark_map::{ViewKind, WalkedView};

use crate::types::{TypeId, Universe};

/// A class of the user's that derives from a collection is shown by its fields, so that its own are seen.
pub fn of(universe: &Universe<'_>, ty: TypeId) -> Option<ViewKind> {
    let full = universe.definition_name(ty);
    // Roslyn makes these for a collection expression whose type is an interface.
    if ["<>z__ReadOnlyArray`1", "<>z__ReadOnlyList`1"].contains(&full) {
        return Some(ViewKind::Wrapper);
    }
    let name = full.strip_prefix("System.").filter(|_| !universe[ty].application)?;
    match name.strip_prefix("Collections.") {
        Some(frozen) if frozen.starts_with("Frozen.") => {
            let base = |base| match universe.definition_name(base) {
                "System.Collections.Frozen.FrozenSet`1" => Some(WalkedView::FrozenSet),
                "System.Collections.Frozen.FrozenDictionary`2" => Some(WalkedView::FrozenDictionary),
                _ => None,
            };
            universe.lineage(ty).ok()?.find_map(base).map(ViewKind::Walked)
        }
        Some(name) => collection(name).or_else(|| walked(name).map(ViewKind::Walked)),
        None => other(name),
    }
}

fn collection(name: &str) -> Option<ViewKind> {
    Some(match name {
        "Generic.List`1" | "Generic.PriorityQueue`2" | "ArrayList" | "Immutable.ImmutableArray`1+Builder" => {
            ViewKind::List
        }
        "Generic.Stack`1" => ViewKind::Stack,
        "Generic.Queue`1" => ViewKind::Queue,
        "Generic.Dictionary`2" => ViewKind::Dictionary,
        "Generic.HashSet`1" => ViewKind::Set,
        "Immutable.ImmutableArray`1"
        | "Concurrent.BlockingCollection`1"
        | "ObjectModel.Collection`1"
        | "ObjectModel.ObservableCollection`1"
        | "ObjectModel.ReadOnlyCollection`1"
        | "ObjectModel.ReadOnlyObservableCollection`1"
        | "ObjectModel.ReadOnlyDictionary`2"
        | "ObjectModel.ReadOnlySet`1" => ViewKind::Wrapper,
        _ => return None,
    })
}

/// The builder of an immutable collection has the same fields.
fn walked(name: &str) -> Option<WalkedView> {
    Some(match name.trim_end_matches("+Builder") {
        "Generic.LinkedList`1" => WalkedView::LinkedList,
        "Generic.SortedSet`1" => WalkedView::SortedSet,
        "Generic.SortedDictionary`2" => WalkedView::SortedDictionary,
        "Generic.SortedList`2" => WalkedView::SortedList,
        "Generic.OrderedDictionary`2" => WalkedView::OrderedDictionary,
        "Concurrent.ConcurrentDictionary`2" => WalkedView::ConcurrentDictionary,
        "Concurrent.ConcurrentQueue`1" => WalkedView::ConcurrentQueue,
        "Concurrent.ConcurrentStack`1" => WalkedView::ConcurrentStack,
        "Concurrent.ConcurrentBag`1" => WalkedView::ConcurrentBag,
        "Immutable.ImmutableList`1" | "Immutable.ImmutableSortedSet`1" => WalkedView::ImmutableList,
        "Immutable.ImmutableSortedDictionary`2" => WalkedView::ImmutableSortedDictionary,
        "Immutable.ImmutableHashSet`1" => WalkedView::ImmutableHashSet,
        "Immutable.ImmutableDictionary`2" => WalkedView::ImmutableDictionary,
        "Immutable.ImmutableStack`1" => WalkedView::ImmutableStack,
        "Immutable.ImmutableQueue`1" => WalkedView::ImmutableQueue,
        _ => return None,
    })
}

fn other(name: &str) -> Option<ViewKind> {
    Some(match name {
        "Span`1" | "ReadOnlySpan`1" => ViewKind::Span,
        "Memory`1" | "ReadOnlyMemory`1" | "ArraySegment`1" => ViewKind::Segment,
        "Nullable`1" => ViewKind::Nullable,
        "Text.StringBuilder" => ViewKind::StringBuilder,
        "Decimal" => ViewKind::Decimal,
        "Half" => ViewKind::Half,
        "Int128" => ViewKind::WideInteger,
        "UInt128" => ViewKind::WideUnsigned,
        "Numerics.BigInteger" => ViewKind::BigInteger,
        "DateTime" => ViewKind::DateTime,
        "DateTimeOffset" => ViewKind::DateTimeOffset,
        "DateOnly" => ViewKind::Date,
        "TimeOnly" => ViewKind::TimeOfDay,
        "TimeSpan" => ViewKind::Duration,
        "Guid" => ViewKind::Guid,
        _ => return None,
    })
}
