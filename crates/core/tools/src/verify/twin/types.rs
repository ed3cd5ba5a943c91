//! Holding a map's types against the compiler's, and finding a value's place in the type that it is shown with.

use rustc_hash::{FxHashMap, FxHashSet};
use stackmark_map::target::{Raw, Values};
use stackmark_map::twin::{Handed, Probes};
use stackmark_map::{Constant, Location, SourceMap, Type, TypeId, TypeKind};

/// How a value of the twin lies in a type of the map.
pub(super) enum Layout {
    /// Unit for unit.
    Same,
    /// As these units, since the compiler has narrowed its type or has other tags. Padding is absent.
    Rearranged(Vec<Option<Raw>>),
    /// There is no telling.
    Unknown,
    /// It is of another type, which is described.
    OtherType(String),
}

impl Layout {
    pub fn is_known(&self) -> bool {
        matches!(self, Self::Same | Self::Rearranged(_))
    }

    /// What belongs at an offset of the map's type.
    pub fn unit<'v>(&'v self, value: &'v Handed, offset: u32) -> Option<&'v Raw> {
        match self {
            Self::Same => value.units.get(offset as usize),
            Self::Rearranged(units) => units.get(offset as usize)?.as_ref(),
            Self::Unknown | Self::OtherType(_) => None,
        }
    }
}

/// How a type of the map is related to one of the twin, in its name, its layout and all that it leads to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Likeness {
    Same,
    /// The same, but for the tags of unions.
    Renumbered,
    Different,
}

#[derive(Default)]
pub(super) struct TypeComparer {
    known: FxHashMap<(TypeId, TypeId), Likeness>,
}

fn unaliased(types: &[Type], mut ty: TypeId) -> TypeId {
    while let TypeKind::Alias { target, .. } = types[ty.index()].kind {
        ty = target;
    }
    ty
}

/// A type without its tags and the ids of the types within it, and then those.
fn take_apart(ty: &Type) -> (Type, Vec<i64>, Vec<TypeId>) {
    let mut shape = ty.clone();
    let within = shape.kind.types_mut().into_iter().map(|id| std::mem::replace(id, TypeId(0))).collect();
    let tags = match &mut shape.kind {
        TypeKind::Union { variants, .. } => {
            variants.iter_mut().map(|variant| std::mem::take(&mut variant.tag)).collect()
        }
        _ => Vec::new(),
    };
    (shape, tags, within)
}

impl TypeComparer {
    pub fn likeness(&mut self, map: &SourceMap, probes: &Probes, shown: TypeId, truth: TypeId) -> Likeness {
        *self.known.entry((shown, truth)).or_insert_with(|| {
            let (mut pending, mut seen, mut likeness) = (vec![(shown, truth)], FxHashSet::default(), Likeness::Same);
            while let Some(pair) = pending.pop() {
                if !seen.insert(pair) {
                    continue;
                }
                let (shown, truth) = (take_apart(&map[pair.0]), take_apart(&probes.types[pair.1.index()]));
                if shown.0 != truth.0 {
                    return Likeness::Different;
                } else if shown.1 != truth.1 {
                    likeness = Likeness::Renumbered;
                }
                pending.extend(shown.2.into_iter().zip(truth.2));
            }
            likeness
        })
    }

    pub fn layout(
        &mut self,
        map: &SourceMap,
        probes: &Probes,
        values: &dyn Values,
        shown: TypeId,
        value: &Handed,
    ) -> Layout {
        let Some(truth) = value.ty else {
            return match value.units.len() {
                size if size == map[shown].size as usize => Layout::Same,
                _ if probes.narrows || map[shown].kind == TypeKind::Opaque => Layout::Unknown,
                size => Layout::OtherType(format!("of size {size}")),
            };
        };
        if self.likeness(map, probes, shown, truth) == Likeness::Same {
            return Layout::Same;
        }
        let mut units = vec![None; map[shown].size as usize];
        let mut arranger = Arranger { comparer: self, map, probes, values, is_unsure: false };
        match arranger.arrange((shown, &mut units), (truth, &value.units)) {
            Some(()) if arranger.is_unsure => Layout::Unknown,
            Some(()) => Layout::Rearranged(units),
            None if probes.types[truth.index()].name == map[shown].name => {
                Layout::OtherType("laid out otherwise".into())
            }
            None => Layout::OtherType(format!("`{}`", probes.types[truth.index()].name)),
        }
    }
}

/// Puts the units of a value of the twin where a type of the map has them.
struct Arranger<'a> {
    comparer: &'a mut TypeComparer,
    map: &'a SourceMap,
    probes: &'a Probes,
    values: &'a dyn Values,
    /// Whether some union's variant could not be told.
    is_unsure: bool,
}

impl Arranger<'_> {
    fn constant(&self, constant: Constant) -> Option<Raw> {
        self.values.read(0, &Location::Constant(constant), 1).ok()?
    }

    /// Gives nothing if `truth` is neither the type `shown` nor a part of that union.
    fn arrange(&mut self, (shown, out): (TypeId, &mut [Option<Raw>]), (truth, units): (TypeId, &[Raw])) -> Option<()> {
        let (map, types) = (self.map, &self.probes.types);
        let likeness = self.comparer.likeness(map, self.probes, shown, truth);
        match (likeness, &map.unaliased(shown).kind, &types[unaliased(types, truth).index()].kind) {
            (Likeness::Renumbered | Likeness::Different, TypeKind::Union { tag_offset, variants }, _) => {
                let Some(held) = self.held(truth, units) else {
                    // The program has put something else where a tag belongs.
                    self.is_unsure = true;
                    return (likeness != Likeness::Different).then_some(());
                };
                // The types of functions all look alike.
                let fitting: Vec<_> =
                    variants.iter().filter(|variant| self.is_held(variant.ty, held.map(|it| it.0))).collect();
                let variant = fitting.first()?;
                self.is_unsure |= fitting.len() > 1;
                *out.get_mut(*tag_offset as usize)? = self.constant(Constant::Integer(variant.tag.to_string()));
                let Some((ty, units)) = held else { return Some(()) };
                let out = out.get_mut(variant.offset as usize..)?;
                self.arrange((unaliased(&map.types, variant.ty), out), (unaliased(types, ty), units))
            }
            (Likeness::Different, TypeKind::Nullable { inner }, _) => {
                let held = self.held(truth, units)?;
                *out.first_mut()? = match held {
                    Some((ty, units)) => self.is_held(*inner, Some(ty)).then_some(units.first().cloned())?,
                    None => self.constant(Constant::Null),
                };
                Some(())
            }
            (Likeness::Different, ..) => None,
            (
                Likeness::Renumbered,
                TypeKind::Struct { fields, .. } | TypeKind::Tensor { fields },
                TypeKind::Struct { fields: true_fields, .. } | TypeKind::Tensor { fields: true_fields },
            ) => fields.iter().zip(true_fields).try_for_each(|(field, truth)| {
                let at = field.offset as usize;
                self.arrange((field.ty, out.get_mut(at..)?), (truth.ty, units.get(at..)?))
            }),
            (Likeness::Same | Likeness::Renumbered, ..) => {
                let own = out.iter_mut().zip(units).take(map[shown].size as usize);
                own.for_each(|(slot, unit)| *slot = Some(unit.clone()));
                Some(())
            }
        }
    }

    /// What a value of the twin is now: null, or of one type with its units. Absent if its tag is none of its type's.
    fn held<'u>(&self, ty: TypeId, units: &'u [Raw]) -> Option<Option<(TypeId, &'u [Raw])>> {
        let types = &self.probes.types;
        let held = match &types[unaliased(types, ty).index()].kind {
            TypeKind::Union { tag_offset, variants } => {
                let tag = self.values.as_integer(units.get(*tag_offset as usize)?);
                let variant = variants.iter().find(|variant| Some(variant.tag) == tag)?;
                (variant.ty, units.get(variant.offset as usize..)?)
            }
            TypeKind::Nullable { .. } if self.values.is_same(&self.constant(Constant::Null)?, units.first()?) => {
                return Some(None);
            }
            TypeKind::Nullable { inner } => (*inner, units),
            _ => (ty, units),
        };
        Some((types[unaliased(types, held.0).index()].kind != TypeKind::Null).then_some(held))
    }

    fn is_held(&mut self, shown: TypeId, held: Option<TypeId>) -> bool {
        let Some(held) = held else { return self.map.unaliased(shown).kind == TypeKind::Null };
        let (shown, held) = (unaliased(&self.map.types, shown), unaliased(&self.probes.types, held));
        self.comparer.likeness(self.map, self.probes, shown, held) != Likeness::Different
    }
}
