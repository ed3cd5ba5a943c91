//! What a program needs: the methods that it can call, the classes that it can allocate, and its static data.
//!
//! Translating a method asks for what it mentions, and that is translated in turn. A virtual method is needed only on
//! classes that are allocated, and only once something calls it. Branches on constants are never followed, which is
//! what keeps vector code and cultures out of the class library's part.

mod growth;
mod overlay;
mod unsupported;
mod virtuals;

use std::collections::BTreeSet;
use std::rc::Rc;

pub use overlay::Overlay;
use rustc_hash::FxHashMap;
use stackmark_codegen::ir::{Fault, Id, List, Method, MethodId, Shape, ShapeId, SymbolId};
pub use unsupported::{finds_culture, missing_feature};
pub use virtuals::{Dispatch, Need, Virtuals};

use crate::import::{self, Item};
use crate::types::{Field, MethodInstance, TypeId, Universe};
use crate::{Error, Options, Result};

/// What a method of the module is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Routine {
    Method(MethodInstance),
    /// Calls a struct's method on a box.
    Unboxing(MethodInstance),
    /// What a delegate of a static method calls. It passes the delegate's target on if `closed`, and else drops it.
    StaticTarget {
        method: MethodInstance,
        closed: bool,
    },
    /// What a combined delegate of this type calls.
    Multicast(TypeId),
    /// Runs a type's static constructor once.
    Initializer(TypeId),
}

/// What is at a symbol.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Datum {
    /// A type's description.
    Class(TypeId),
    /// A string literal.
    Text(Rc<[u16]>),
    /// A static field that starts as zeros.
    Static(Field),
    /// A static field whose content is in its assembly.
    Preset(Field),
    /// Whether a type's static constructor has started, and the exception that it failed with.
    Initialized(TypeId),
    /// The linker's directory.
    Directory,
    /// The addresses of the references in static fields, ending in 0.
    Roots,
    /// The addresses of the string literals, ending in 0.
    Literals,
}

/// Interns keys as consecutive ids.
pub struct Interner<I, K> {
    pub keys: List<I, K>,
    ids: FxHashMap<K, I>,
}

impl<I, K> Default for Interner<I, K> {
    fn default() -> Self {
        Self { keys: List::default(), ids: FxHashMap::default() }
    }
}

impl<I: Id, K: Clone + Eq + std::hash::Hash> Interner<I, K> {
    pub fn id(&mut self, key: K) -> I {
        *self.ids.entry(key).or_insert_with_key(|key| self.keys.add(key.clone()))
    }

    pub fn find(&self, key: &K) -> Option<I> {
        self.ids.get(key).copied()
    }
}

/// All that a program reaches.
pub struct Analysis<'u, 'a> {
    pub universe: &'u Universe<'a>,
    pub overlay: Overlay<'u, 'a>,
    pub options: Options,
    pub routines: Interner<MethodId, Routine>,
    /// The translation of each routine, until the program takes them.
    pub methods: List<MethodId, Method>,
    pub data: Interner<SymbolId, Datum>,
    /// The address of each datum, once the image is laid out.
    pub addresses: List<SymbolId, u32>,
    pub shapes: Interner<ShapeId, Shape>,
    pub virtuals: Virtuals,
    /// What each method that has been asked about always returns.
    pub constants: FxHashMap<MethodInstance, Option<Item>>,
    pub start: MethodId,
    pub throwers: [MethodId; 4],
    type_shapes: FxHashMap<TypeId, ShapeId>,
    /// The routine that first needed each.
    callers: List<MethodId, Option<MethodId>>,
    /// The routine on whose behalf things are now asked for.
    current: Option<MethodId>,
    /// The routines that only throw, each with what it would need.
    unsupported: Vec<(MethodId, String)>,
    /// The generic methods whose instances were cut off.
    endless: BTreeSet<String>,
}

impl<'u, 'a> Analysis<'u, 'a> {
    /// Translates everything that the application's `Main` reaches.
    pub fn run(universe: &'u Universe<'a>, options: Options) -> Result<Self> {
        let mut analysis = Self {
            universe,
            overlay: Overlay::new(universe)?,
            options,
            routines: Interner::default(),
            methods: List::default(),
            data: Interner::default(),
            addresses: List::default(),
            shapes: Interner::default(),
            virtuals: Virtuals::default(),
            constants: FxHashMap::default(),
            start: MethodId(0),
            throwers: Default::default(),
            type_shapes: FxHashMap::default(),
            callers: List::default(),
            current: None,
            unsupported: Vec::new(),
            endless: BTreeSet::new(),
        };
        universe.main()?;
        analysis.start = analysis.helper("Process.Start")?;
        for fault in [Fault::Null, Fault::Bounds, Fault::DivideByZero, Fault::Overflow] {
            analysis.throwers[fault as usize] = analysis.helper(&format!("Faults.{fault:?}"))?;
        }
        // Literals and descriptions are objects that nothing allocates.
        for class in ["System.String", "System.RuntimeType"] {
            analysis.allocate(universe.core(class, &[])?)?;
        }
        while analysis.methods.len() < analysis.routines.keys.len() {
            while analysis.methods.len() < analysis.routines.keys.len() {
                analysis.translate_next()?;
            }
            analysis.complete_classes()?;
        }
        Ok(analysis)
    }

    fn helper(&mut self, name: &str) -> Result<MethodId> {
        let method = self.overlay.helper(name, &[])?;
        Ok(self.routine(Routine::Method(method)))
    }

    fn translate_next(&mut self) -> Result<()> {
        let id = MethodId::new(self.methods.len());
        let routine = self.routines.keys[id];
        self.current = Some(id);
        self.check_count()?;
        if let Some(culprit) = self.endless_source(routine) {
            self.endless.insert(culprit);
            let method = import::throwing(self, routine, "type arguments that nest this deeply")?;
            self.methods.add(method);
            return Ok(());
        }
        let method = match import::translate(self, routine) {
            Err(Error::Unsupported(feature)) => {
                let method = import::throwing(self, routine, &feature);
                self.unsupported.push((id, feature));
                method
            }
            other => other,
        };
        self.methods.add(method.map_err(|error| error.within(self.name(routine)))?);
        Ok(())
    }

    /// A routine, the one that first needed it, and so on.
    fn chain(&self, last: Option<MethodId>) -> impl Iterator<Item = MethodId> {
        std::iter::successors(last, |&id| self.callers[id])
    }

    /// Asks for a routine.
    pub fn routine(&mut self, routine: Routine) -> MethodId {
        let id = self.routines.id(routine);
        if id.index() == self.callers.len() {
            self.callers.add(self.current);
        }
        id
    }

    /// Asks for a type's description.
    pub fn describe(&mut self, ty: TypeId) -> SymbolId {
        self.data.id(Datum::Class(ty))
    }

    /// The layout of a variable of this type.
    pub fn shape(&mut self, ty: TypeId) -> Result<ShapeId> {
        if let Some(&shape) = self.type_shapes.get(&ty) {
            return Ok(shape);
        }
        let shape = self.shapes.id(self.universe.shape_of(ty)?);
        self.type_shapes.insert(ty, shape);
        Ok(shape)
    }

    /// The name of a routine in the module.
    pub fn name(&self, routine: Routine) -> String {
        let universe = self.universe;
        match routine {
            Routine::Method(method) => universe.method_name(method),
            Routine::Unboxing(method) => format!("{} [unboxing]", universe.method_name(method)),
            Routine::StaticTarget { method, .. } => format!("{} [delegate]", universe.method_name(method)),
            Routine::Multicast(ty) => format!("{}.Invoke [multicast]", universe.type_name(ty)),
            Routine::Initializer(ty) => format!("{} [initializer]", universe.type_name(ty)),
        }
    }

    /// The CIL method that a method of the module is; `None` for a stub.
    pub fn source(&self, id: MethodId) -> Option<MethodInstance> {
        if let Routine::Method(method) = self.routines.keys[id] { Some(method) } else { None }
    }

    /// The classes that objects can have, with the addresses of their descriptions.
    pub fn classes(&self) -> impl Iterator<Item = (TypeId, u32)> {
        self.virtuals.classes().iter().filter_map(|&ty| Some((ty, self.addresses[self.data.find(&Datum::Class(ty))?])))
    }

    /// The static fields that the code uses, with their addresses.
    pub fn statics(&self) -> impl Iterator<Item = (Field, u32)> {
        self.data.keys.entries().filter_map(|(symbol, datum)| match datum {
            Datum::Static(field) => Some((*field, self.addresses[symbol])),
            _ => None,
        })
    }
}
