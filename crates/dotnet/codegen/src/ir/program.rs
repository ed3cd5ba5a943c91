//! A whole program: its methods, its static data, and what the back end and the run-time library agree on.

use stackmark_r2r::{Component, MethodReference, ModuleIndex};

use super::{Access, Body, List, MethodId, SelectorId, ShapeId, SymbolId, Ty};

/// The shadow stack is the bottom of memory, so that overflowing it wraps around and traps. Static data comes next.
pub const STACK_TOP: u32 = 8 << 20;

/// Memory never grows past this, which leaves the addresses below 0 unmapped.
pub const MEMORY_LIMIT: u32 = 2 << 30;

/// The module from which WASI's functions are imported.
pub const WASI: &str = "wasi_snapshot_preview1";

/// The layout of a value in memory.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Shape {
    /// Its size in bytes, at least 1.
    pub size: u32,
    /// Its alignment, at most 8.
    pub align: u32,
    /// Its scalars by ascending offset, with nested structs flattened. Every reference is listed.
    pub fields: Vec<(u32, Access)>,
    /// Whether `fields` are disjoint and all else is padding. Not so for unions and buffers.
    pub complete: bool,
}

impl Shape {
    /// The layout of one scalar.
    pub fn scalar(access: Access) -> Self {
        Self { size: access.size(), align: access.size(), fields: vec![(0, access)], complete: true }
    }

    /// The offsets of the fields that the collector must see.
    pub fn references(&self) -> impl Iterator<Item = u32> {
        self.fields.iter().filter(|(_, access)| access.ty().is_traced()).map(|&(offset, _)| offset)
    }

    /// Whether it has any such field.
    pub fn holds_references(&self) -> bool {
        self.references().next().is_some()
    }
}

/// What the source asks of the inliner.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Inlining {
    /// Nothing.
    #[default]
    Default,
    /// `AggressiveInlining`.
    Always,
    /// `NoInlining`.
    Never,
}

/// The name of a function of the host's.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ImportName {
    /// The module that has it.
    pub module: String,
    /// Its name in there.
    pub name: String,
}

/// The function of WASI with this name.
impl From<&str> for ImportName {
    fn from(name: &str) -> Self {
        Self { module: WASI.into(), name: name.into() }
    }
}

/// One instance of a method, with all type arguments known.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Method {
    /// Its name in the `name` section.
    pub name: String,
    /// How the ReadyToRun tables name it; `None` for a stub.
    pub entry_point: Option<(ModuleIndex, MethodReference)>,
    /// `this`, the return buffer, then the arguments. The back end adds the stack pointer before them and the portable
    /// entry point after: the table index in an indirect call, and 0 in a direct one.
    pub parameters: Vec<Ty>,
    /// Its result, unless that is none or goes through the buffer.
    pub result: Option<Ty>,
    /// Its code. `None` for an import, which has exactly `parameters`, and is only called directly.
    pub body: Option<Body>,
    /// For an import, what the host calls it.
    pub import: Option<ImportName>,
    /// Whether to inline it.
    pub inlining: Inlining,
    /// False for `NoOptimization`: its body stays as it is at every level, and is not inlined.
    pub optimize: bool,
    /// Whether it is the user's code and not the class library's. Only then has it marks, and must keep its variables.
    pub application: bool,
    /// Whether the module has it as a function even if every call is inlined, so that a debugger can call it.
    pub kept: bool,
    /// Whether most paths past a call of it do not make the call.
    pub rare: bool,
}

/// A virtual or interface method. The first 4 bytes of an object are the address of its class's description, and the
/// table index of the method to run is at a fixed offset from that.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Selector {
    /// That offset.
    pub offset: u32,
    /// Every class in the program that has the method, with what it runs. There may be none.
    pub targets: Vec<(SymbolId, MethodId)>,
}

/// What the back end needs from the run-time library, and the reverse.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Runtime {
    /// Takes and returns nothing. The exported `_start`, or a library's `_initialize`, calls it
    /// below a transition frame.
    pub start: MethodId,
    /// For each [`super::Fault`] in order, a method without parameters that throws.
    pub throwers: [MethodId; 4],
    /// Six `u32`s. The linker fills the first five:
    ///
    /// 0. the address at which RVA 0 of the Webcil payload would be, with the tables' section in memory;
    /// 1. the address of the RuntimeFunctions rows in it;
    /// 2. the table index of row 0;
    /// 3. the address of a `u32` for each row: 0 if that root or funclet has no clauses, and otherwise an address that
    ///    gives, at 4 times a frame's header word 1, the address of the innermost clause or 0. A clause is four `u32`s:
    ///    the next clause or 0, the class or 0, the filter's table index or 0, and its slot's offset in the frame;
    /// 4. the first free address, past all of these;
    /// 5. while an import runs that may call an export, the stack pointer of its caller, and otherwise 0.
    ///
    /// A frame's header is as ReadyToRun has it. A funclet's third word is the logical frame of its method. A transition
    /// frame is 16 bytes: 1, then the logical frame of the filter's method, 0 at the bottom of the stack, or 1
    /// where an import has called an export.
    pub directory: SymbolId,
}

/// Everything that goes into a module.
#[derive(Clone, Debug, Default)]
pub struct Program {
    /// The methods. Those that nothing reaches from `runtime`, `exports` and `relocations` may be left out.
    pub methods: List<MethodId, Method>,
    /// The layouts.
    pub shapes: List<ShapeId, Shape>,
    /// The virtual methods.
    pub selectors: List<SelectorId, Selector>,
    /// The address of each symbol.
    pub symbols: List<SymbolId, u32>,
    /// Memory from [`STACK_TOP`] on.
    pub data: Vec<u8>,
    /// How many zeros follow it.
    pub zeros: u32,
    /// Addresses in `data` that get a method's table index.
    pub relocations: Vec<(u32, MethodId)>,
    /// Addresses that get it only if the module has the method anyway. Nothing may call through them.
    pub weak_relocations: Vec<(u32, MethodId)>,
    /// The methods that the host can call, each with the name of its wasm export.
    pub exports: Vec<(String, MethodId)>,
    /// Whether it has no `Main`, so that its start only prepares it.
    pub is_library: bool,
    /// See [`Runtime`].
    pub runtime: Runtime,
    /// The assemblies that the entry points refer to.
    pub components: Vec<Component>,
}
