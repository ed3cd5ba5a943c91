//! What a program needs: the methods that it can call, the classes that it can allocate, and its static data.
//!
//! Translating a method asks for what it mentions, and that is translated in turn. A virtual method is needed only on
//! classes that are allocated, and only once something calls it. Branches on constants are never followed, which is
//! what keeps vector code and cultures out of the class library's part.
//!
//! This module only keeps the list, and works out what follows from its entries. It knows [`types`](crate::types), but
//! neither how a routine is translated nor where data will be.

mod growth;
mod overlay;
mod reflection;
mod unsupported;
mod virtuals;
mod warnings;

use std::collections::BTreeSet;
use std::rc::Rc;

pub use overlay::Overlay;
pub use reflection::{Owner, Reflected};
use rustc_hash::FxHashMap;
use stackmark_codegen::ir::{Fault, Id, List, Method, MethodId, Shape, ShapeId, SymbolId};
pub use unsupported::{finds_culture, missing_feature, reflects_for_json};
pub use virtuals::{Dispatch, Need, Virtuals};
pub use warnings::UnsupportedCall;

use crate::boundary::Boundary;
use crate::types::{AssemblyId, Def, Field, MethodInstance, TypeId, Universe};
use crate::{Options, Result};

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
    /// Makes the custom attribute of a row.
    Attribute {
        constructor: MethodInstance,
        row: Def,
    },
    /// What the host calls for an exported method.
    Export(MethodInstance),
    /// Calls an exported method with the loader's arguments, and gives the loader its result.
    ExportBody(MethodInstance),
    /// The plain function of the host's that a method stands for.
    Import(MethodInstance),
}

/// What is at a symbol.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Datum {
    /// A type's description.
    Class(TypeId),
    /// A string literal.
    Text(Rc<[u16]>),
    /// An object without fields, of the class that is described at a symbol.
    Singleton(SymbolId),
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
    /// An assembly's display name, whose address tells it from the others.
    AssemblyName(AssemblyId),
    /// The table of custom attributes and of enums' members.
    Attributes,
    /// The table of the methods that delegates call.
    DelegateMethods,
    /// The table of the types that nested types are in.
    DeclaringTypes,
    /// The table of the user's methods as stack traces name them.
    FrameNames,
    /// The table of embedded files.
    ResourceFiles,
    /// The table of the strings in embedded `.resources` files.
    ResourceStrings,
}

/// A place that needs what a module cannot have.
struct Unsupported {
    routine: MethodId,
    /// The method that it calls, which throws for some arguments. Without one, the routine itself only throws.
    callee: Option<MethodInstance>,
    feature: String,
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
    pub options: &'u Options,
    pub routines: Interner<MethodId, Routine>,
    /// The translation of each routine, until the program takes them.
    pub methods: List<MethodId, Method>,
    pub data: Interner<SymbolId, Datum>,
    pub shapes: Interner<ShapeId, Shape>,
    pub virtuals: Virtuals,
    pub reflected: Reflected,
    pub boundary: Boundary,
    pub start: MethodId,
    /// The routine of each export, with its name in the module.
    pub exports: Vec<(String, MethodId)>,
    pub throwers: [MethodId; 4],
    type_shapes: FxHashMap<TypeId, ShapeId>,
    /// The routine that first needed each.
    callers: List<MethodId, Option<MethodId>>,
    /// The routine on whose behalf things are now asked for.
    current: Option<MethodId>,
    unsupported: Vec<Unsupported>,
    /// The generic methods whose instances were cut off.
    endless: BTreeSet<String>,
}

impl<'u, 'a> Analysis<'u, 'a> {
    /// Starts the list with what every program needs: its start, which calls any `Main`, and its exports.
    pub fn new(universe: &'u Universe<'a>, options: &'u Options) -> Result<Self> {
        let mut analysis = Self {
            universe,
            overlay: Overlay::new(universe)?,
            options,
            routines: Interner::default(),
            methods: List::default(),
            data: Interner::default(),
            shapes: Interner::default(),
            virtuals: Virtuals::default(),
            reflected: Reflected::default(),
            boundary: Boundary::of(universe)?,
            start: MethodId(0),
            exports: Vec::new(),
            throwers: Default::default(),
            type_shapes: FxHashMap::default(),
            callers: List::default(),
            current: None,
            unsupported: Vec::new(),
            endless: BTreeSet::new(),
        };
        analysis.start =
            analysis.helper(if analysis.boundary.is_library { "Boundary.Prepare" } else { "Process.Start" })?;
        for method in analysis.boundary.exported.clone() {
            let routine = analysis.routine(Routine::Export(method));
            analysis.exports.push((analysis.boundary.export(method)?.symbol.clone(), routine));
        }
        for fault in [Fault::Null, Fault::Bounds, Fault::DivideByZero, Fault::Overflow] {
            analysis.throwers[fault as usize] = analysis.helper(&format!("Faults.{fault:?}"))?;
        }
        // Literals and descriptions are objects that nothing allocates.
        for class in ["System.String", "System.RuntimeType"] {
            analysis.allocate(universe.core(class, &[])?)?;
        }
        Ok(analysis)
    }

    fn helper(&mut self, name: &str) -> Result<MethodId> {
        let method = self.overlay.helper(name, &[])?;
        Ok(self.routine(Routine::Method(method)))
    }

    /// The next routine to translate, or `None` once the program is complete. Its translation goes into `methods`
    /// before the next call. Until then, what is asked for counts as needed by this routine.
    pub fn next_routine(&mut self) -> Result<Option<Routine>> {
        let id = MethodId::new(self.methods.len());
        if id.index() == self.routines.keys.len() {
            // Pairing classes with virtual calls waits until nothing else is left, so that it is done seldom.
            self.complete_classes()?;
        }
        let Some(&routine) = self.routines.keys.get(id.index()) else { return Ok(None) };
        self.current = Some(id);
        self.check_count()?;
        Ok(Some(routine))
    }

    /// Notes, for a warning, that the current routine only throws because it needs this feature.
    pub fn note_unsupported(&mut self, feature: String) {
        self.unsupported.push(Unsupported { routine: MethodId::new(self.methods.len()), callee: None, feature });
    }

    /// Notes, for a warning, that the current routine calls a method which may turn out to need this feature.
    pub fn note_doubtful_call(&mut self, callee: MethodInstance, feature: &str) {
        let routine = MethodId::new(self.methods.len());
        self.unsupported.push(Unsupported { routine, callee: Some(callee), feature: feature.to_owned() });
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
            Routine::Attribute { constructor, .. } => format!("{} [attribute]", universe.method_name(constructor)),
            Routine::Initializer(ty) => format!("{} [initializer]", universe.type_name(ty)),
            // A backtrace leaves out what is named like the overlay.
            Routine::Export(method) => format!("Stackmark.Entry {}", universe.method_name(method)),
            Routine::ExportBody(method) => format!("Stackmark.Export {}", universe.method_name(method)),
            Routine::Import(method) => format!("{} [import]", universe.method_name(method)),
        }
    }

    /// The CIL method that a method of the module is; `None` for a stub.
    pub fn source(&self, id: MethodId) -> Option<MethodInstance> {
        if let Routine::Method(method) = self.routines.keys[id] { Some(method) } else { None }
    }

    /// The classes that objects can have, with the symbols of their descriptions.
    pub fn classes(&self) -> impl Iterator<Item = (TypeId, SymbolId)> {
        self.virtuals.classes().iter().filter_map(|&ty| Some((ty, self.data.find(&Datum::Class(ty))?)))
    }

    /// The static fields that the code uses, with their symbols.
    pub fn statics(&self) -> impl Iterator<Item = (Field, SymbolId)> {
        self.data.keys.entries().filter_map(|(symbol, datum)| match datum {
            Datum::Static(field) => Some((*field, symbol)),
            _ => None,
        })
    }
}
