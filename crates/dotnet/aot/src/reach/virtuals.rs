//! Pairs the virtual methods that are called with the classes that are allocated.

use rustc_hash::{FxHashMap, FxHashSet};
use stackmark_codegen::ir::{Id, List, MethodId, SelectorId, SymbolId};

use super::{Analysis, Datum, Interner, Routine};
use crate::Result;
use crate::types::{Category, Form, MethodInstance, TypeId};

/// Something that each class answers in its own way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dispatch {
    /// The method that opens a slot, or an interface's.
    Method(MethodInstance),
    /// A delegate class's [`Routine::Multicast`].
    Multicast,
}

/// What library code may ask of types that it knows only at run time. The overlay's `Need` has the same members.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Need {
    /// The definition of any generic type.
    Definitions,
    /// A box of any array's element.
    ElementBoxes,
    /// A box of any enum.
    EnumBoxes,
    /// An array of any enum.
    EnumArrays,
    /// The interfaces of any type.
    Interfaces,
    /// That finalizers run.
    Finalizers,
    /// Every custom attribute, whatever its class.
    AllAttributes,
    /// The type that declares any delegate's method.
    DelegateMethods,
}

impl Need {
    pub const ALL: [Self; 8] = [
        Self::Definitions,
        Self::ElementBoxes,
        Self::EnumBoxes,
        Self::EnumArrays,
        Self::Interfaces,
        Self::Finalizers,
        Self::AllAttributes,
        Self::DelegateMethods,
    ];
}

/// The selectors that one type declares, and the allocated classes that are of that type.
#[derive(Default)]
struct Family {
    selectors: Vec<SelectorId>,
    classes: Vec<TypeId>,
    /// How many of the selectors and of the classes have been paired, and how many of all classes were looked at.
    paired: (usize, usize),
    seen: usize,
}

/// The state of that pairing.
#[derive(Default)]
pub struct Virtuals {
    selectors: Interner<SelectorId, Dispatch>,
    /// For each selector, the routine that first called it.
    callers: List<SelectorId, Option<MethodId>>,
    pub targets: List<SelectorId, Vec<(SymbolId, MethodId)>>,
    pub needs: FxHashSet<Need>,
    families: Vec<(TypeId, Family)>,
    family_of: FxHashMap<TypeId, usize>,
    classes: Vec<TypeId>,
    allocated: FxHashSet<TypeId>,
}

impl Virtuals {
    pub fn classes(&self) -> &[TypeId] {
        &self.classes
    }

    pub fn is_allocated(&self, class: TypeId) -> bool {
        self.allocated.contains(&class)
    }
}

impl Analysis<'_, '_> {
    /// Notes that objects of this class exist, and gives its description.
    pub fn allocate(&mut self, class: TypeId) -> Result<SymbolId> {
        if self.virtuals.allocated.insert(class) {
            self.universe.layout(class)?;
            self.virtuals.classes.push(class);
        }
        Ok(self.describe(class))
    }

    /// Notes a virtual call.
    pub fn selector(&mut self, dispatch: Dispatch) -> Result<SelectorId> {
        let (dispatch, owner) = match dispatch {
            Dispatch::Method(method) => {
                let slot = self.universe.slot(method)?;
                (Dispatch::Method(slot), self.universe[slot].owner)
            }
            Dispatch::Multicast => (dispatch, self.universe.core("System.MulticastDelegate", &[])?),
        };
        let Virtuals { selectors, callers, targets, families, family_of, .. } = &mut self.virtuals;
        let selector = selectors.id(dispatch);
        if selector.index() == callers.len() {
            callers.add(self.current);
            targets.add(Vec::new());
            let family = *family_of.entry(owner).or_insert_with(|| {
                families.push((owner, Family::default()));
                families.len() - 1
            });
            families[family].1.selectors.push(selector);
        }
        Ok(selector)
    }

    /// What `class` runs for `method`, with the comparison of fields that the runtime gives to every struct.
    pub fn implementation(&self, class: TypeId, method: MethodInstance) -> Result<Option<MethodInstance>> {
        let universe = self.universe;
        let Some(found) = universe.implementation(class, method)? else { return Ok(None) };
        match (universe.definition_name(universe[found].owner), universe[found].name) {
            ("System.ValueType", name @ ("Equals" | "GetHashCode")) => {
                self.overlay.helper(&format!("Structs.{name}"), &[class]).map(Some)
            }
            _ => Ok(Some(found)),
        }
    }

    /// The routine that takes an object as `this` and runs `method`.
    pub fn on_object(&mut self, method: MethodInstance) -> MethodId {
        let is_boxed = self.universe[self.universe[method].owner].is_value_type();
        self.routine(if is_boxed { Routine::Unboxing(method) } else { Routine::Method(method) })
    }

    /// Asks for all that follows from the classes and selectors so far.
    pub(super) fn complete_classes(&mut self) -> Result<()> {
        // An attribute's class has attributes of its own.
        loop {
            self.complete_descriptions()?;
            let described = self.data.keys.len();
            self.complete_reflection()?;
            if self.data.keys.len() == described {
                break;
            }
        }
        for index in 0..self.virtuals.families.len() {
            let owner = self.virtuals.families[index].0;
            let mut family = std::mem::take(&mut self.virtuals.families[index].1);
            for &class in &self.virtuals.classes[family.seen..] {
                if self.universe.is_assignable(class, owner)? {
                    family.classes.push(class);
                }
            }
            for (position, &selector) in family.selectors.iter().enumerate() {
                let done = if position < family.paired.0 { family.paired.1 } else { 0 };
                family.classes[done..].iter().try_for_each(|&class| self.pair(selector, class))?;
            }
            family.paired = (family.selectors.len(), family.classes.len());
            family.seen = self.virtuals.classes.len();
            self.virtuals.families[index].1 = family;
        }
        Ok(())
    }

    fn pair(&mut self, selector: SelectorId, class: TypeId) -> Result<()> {
        self.current = self.virtuals.callers[selector];
        let target = match self.virtuals.selectors.keys[selector] {
            Dispatch::Multicast => Some(self.routine(Routine::Multicast(class))),
            Dispatch::Method(method) => self.implementation(class, method)?.map(|method| self.on_object(method)),
        };
        let description = self.describe(class);
        self.virtuals.targets[selector].extend(target.map(|target| (description, target)));
        Ok(())
    }

    /// Describes what the descriptions so far refer to.
    fn complete_descriptions(&mut self) -> Result<()> {
        let universe = self.universe;
        let mut next = 0;
        while let Some(datum) = self.data.keys.get(next) {
            next += 1;
            let &Datum::Class(ty) = datum else { continue };
            if universe.is_generic_definition(ty) {
                if let Some(base) = universe.base_of_definition(ty)? {
                    self.describe(base);
                }
                continue;
            }
            self.check_description(ty)?;
            let (info, needs) = (&universe[ty], self.virtuals.needs.clone());
            let mut parts: Vec<_> = info.arguments().iter().copied().chain(info.element()).collect();
            parts.extend(universe.base(ty)?.into_iter().chain([universe.underlying(ty)?]));
            if let Some(def) = info.def().filter(|_| needs.contains(&Need::Definitions)) {
                parts.push(universe.intern(Form::Named(def, Vec::new()))?);
            }
            if needs.contains(&Need::Interfaces) {
                parts.extend(universe.interfaces(ty)?.iter().filter(|&&it| universe[it].depth <= info.depth + 2));
            }
            for part in parts {
                self.describe(part);
            }

            if let Some(element) = info.element().filter(|&element| universe[element].is_value_type())
                && needs.contains(&Need::ElementBoxes)
                && self.virtuals.allocated.contains(&ty)
            {
                self.allocate(universe.nullable_of(element).unwrap_or(element))?;
            }
            if info.category == Category::Enum && needs.contains(&Need::EnumBoxes) {
                self.allocate(ty)?;
            }
            if info.category == Category::Enum && needs.contains(&Need::EnumArrays) {
                self.allocate(universe.intern(Form::Vector(ty))?)?;
            }
        }
        Ok(())
    }
}
