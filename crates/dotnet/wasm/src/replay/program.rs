//! What every run of a module shares: its decoded functions, and its compiled copies.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use stackmark_map::UnitId;
use wasmparser::{
    DataKind, FuncToValidate, FuncValidator, Parser, Payload, TypeRef, ValidPayload, Validator, ValidatorResources,
};
use wasmtime::{Engine, Trap};

use super::code::{Code, Ty};
use super::copy::{self, Variant};
use crate::engine::{self, Purpose};
use crate::error::{Error, Result};
use crate::module::{Function, constant};
use crate::{Module, Stride};

#[derive(PartialEq, Eq)]
pub(crate) struct Signature {
    pub parameters: Vec<Ty>,
    pub result: Option<Ty>,
}

pub(crate) struct Program {
    pub module: Arc<Module>,
    pub engine: Engine,
    stride: Stride,
    pub signatures: Vec<Signature>,
    /// The index of the signature of each function, imported or not.
    pub types: Vec<u32>,
    /// The names of the imported functions.
    pub imports: Vec<String>,
    /// For each function, its index in the table if it has one.
    pub table_indices: Vec<Option<u32>>,
    /// How many pages memory has at first, and at most.
    pub pages: (u32, u32),
    /// The address of each segment of data, and its place in the file.
    pub data: Vec<(u32, Range<usize>)>,
    /// No function has more ops.
    pub longest: u32,
    validation: FuncToValidate<ValidatorResources>,
    /// By function. Each is decoded when it is first needed.
    code: Vec<OnceLock<Box<Code>>>,
    /// By variant.
    copies: [CompiledCopy; 2],
}

#[derive(Default)]
struct CompiledCopy {
    module: OnceLock<Result<wasmtime::Module, String>>,
    /// Its place in the cache, once that has been looked at.
    entry: OnceLock<Option<PathBuf>>,
    is_begun: AtomicBool,
}

impl Program {
    pub fn new(module: Arc<Module>, stride: Stride) -> Result<Self> {
        let (mut signatures, mut types, mut imports, mut data) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        let (mut memories, mut validation) = (Vec::new(), None);
        let mut validator = Validator::new();
        for payload in Parser::new(0).parse_all(module.wasm()) {
            let payload = payload?;
            if let ValidPayload::Func(function, _) = validator.payload(&payload)? {
                types.push(function.ty);
                validation = Some(function);
            }
            match payload {
                Payload::TypeSection(section) => {
                    for ty in section.into_iter_err_on_gc_types() {
                        signatures.push(Signature::of(&ty?)?);
                    }
                }
                Payload::ImportSection(section) => {
                    for import in section.into_imports() {
                        if let wasmparser::Import { name, ty: TypeRef::Func(ty), .. } = import? {
                            imports.push(name.to_owned());
                            types.push(ty);
                        }
                    }
                }
                Payload::MemorySection(section) => memories = section.into_iter().collect::<Result<_, _>>()?,
                Payload::DataSection(section) => {
                    for segment in section {
                        let segment = segment?;
                        if let DataKind::Active { offset_expr, .. } = &segment.kind {
                            let end = segment.range.end;
                            data.push((constant(offset_expr)?, end - segment.data.len()..end));
                        }
                    }
                }
                _ => {}
            }
        }
        let [wasmparser::MemoryType { initial, maximum: Some(maximum), memory64: false, .. }] = memories[..] else {
            return Err(Error::Foreign("it has not one memory with a limit"));
        };
        let validation = validation.ok_or(Error::Foreign("it has no functions"))?;

        let mut table_indices = vec![None; types.len()];
        for index in 0..module.table_size() {
            if let Some(unit) = module.in_table(index) {
                table_indices[unit.0 as usize] = Some(index);
            }
        }
        Ok(Self {
            engine: engine::engine(Purpose::Replaying)?,
            longest: module.units().map(|(_, function)| function.body.len() as u32).max().unwrap_or(0),
            code: types.iter().map(|_| OnceLock::new()).collect(),
            copies: Default::default(),
            pages: (initial as u32, maximum as u32),
            module,
            stride,
            signatures,
            types,
            imports,
            table_indices,
            data,
            validation,
        })
    }

    #[inline]
    pub fn code(&self, unit: UnitId) -> Result<&Code> {
        let place = self.code.get(unit.0 as usize).ok_or(Error::NoFunction(unit.0))?;
        if let Some(code) = place.get() {
            return Ok(code);
        }
        let code = Code::decode(self, unit)?;
        Ok(place.get_or_init(|| code.into()))
    }

    /// The code of a function that has a call.
    #[inline]
    pub fn running(&self, unit: UnitId) -> &Code {
        self.code[unit.0 as usize].get().expect("a function is decoded before it is called")
    }

    #[inline]
    pub fn signature(&self, unit: UnitId) -> &Signature {
        &self.signatures[self.types[unit.0 as usize] as usize]
    }

    /// The function of an export that is about to get these arguments.
    pub fn entry(&self, symbol: &str, arguments: &[u64]) -> Result<UnitId> {
        let function =
            self.module.export(symbol).filter(|&unit| self.signature(unit).parameters.len() == arguments.len());
        function.ok_or(Error::Foreign("it lacks an export that it lists"))
    }

    /// The callee of an indirect call that expects the type with this index.
    #[inline]
    pub fn in_table(&self, index: u32, ty: u32) -> Result<UnitId, Trap> {
        if index >= self.module.table_size() {
            return Err(Trap::TableOutOfBounds);
        }
        let callee = self.module.in_table(index).ok_or(Trap::IndirectCallToNull)?;
        let fits = self.types[callee.0 as usize] == ty || *self.signature(callee) == self.signatures[ty as usize];
        if fits { Ok(callee) } else { Err(Trap::BadSignature) }
    }

    pub fn follows(&self, function: &Function) -> bool {
        self.stride == Stride::Everything || function.has_marks
    }

    /// Whether a function is one of those through which the run-time library throws every exception.
    pub fn throws(&self, unit: UnitId) -> bool {
        let method = self.module.name(unit).and_then(|name| name.strip_prefix("Stackmark.Exceptions."));
        let is_root = self.module.function(unit).is_some_and(|function| function.root == unit);
        is_root && matches!(method.and_then(|method| method.split('(').next()), Some("Throw" | "Rethrow"))
    }

    pub fn validator(&self, unit: UnitId) -> FuncValidator<ValidatorResources> {
        let (resources, features) = (self.validation.resources.clone(), self.validation.features);
        let function = FuncToValidate { resources, index: unit.0, ty: self.types[unit.0 as usize], features };
        function.into_validator(Default::default())
    }

    /// A copy, if it has been compiled or the cache has it.
    pub fn copy(&self, variant: Variant) -> Result<Option<&wasmtime::Module>> {
        let copy = &self.copies[variant as usize];
        copy.entry.get_or_init(|| {
            let entry = engine::cache_entry(self.module.cache.as_ref()?, &self.engine, &self.identity(variant));
            if let Some(module) = engine::load(&self.engine, &entry) {
                let _ = copy.module.set(Ok(module));
            }
            Some(entry)
        });
        copy.module.get().map(|module| module.as_ref().map_err(|error| Error::Engine(error.clone()))).transpose()
    }

    /// Sees to it that [`Self::copy`] will give one. Unless it `waits`, the work is done on another thread.
    pub fn compile(self: &Arc<Self>, variant: Variant, waits: bool) -> Result<()> {
        let copy = &self.copies[variant as usize];
        if self.copy(variant)?.is_none() && !copy.is_begun.swap(true, Ordering::Relaxed) {
            let program = self.clone();
            std::thread::Builder::new().spawn(move || program.compile_now(variant)).map_err(Error::Thread)?;
        }
        if waits {
            copy.module.wait();
        }
        Ok(())
    }

    fn compile_now(&self, variant: Variant) {
        let copy = &self.copies[variant as usize];
        let entry = copy.entry.get().and_then(Option::as_deref);
        let module = copy::write(self, variant).and_then(|wasm| engine::build(&self.engine, &wasm, entry));
        let _ = copy.module.set(module.map_err(|error| format!("cannot compile the debugger's copy: {error}")));
    }

    /// Stands for a copy in the cache, so that finding it there does not take writing it.
    fn identity(&self, variant: Variant) -> Vec<u8> {
        let (map, mut hasher) = (self.module.map(), DefaultHasher::new());
        (copy::SOURCES, variant, self.stride == Stride::Everything).hash(&mut hasher);
        (&map.marks, &map.sites, &map.scopes, &map.variables, map.heap.collections).hash(&mut hasher);
        [map.code_hash.as_bytes(), &hasher.finish().to_le_bytes()].concat()
    }
}

impl Signature {
    fn of(ty: &wasmparser::FuncType) -> Result<Self> {
        if ty.results().len() > 1 {
            return Err(Error::Foreign("a function of it has several results"));
        }
        let parameters = ty.params().iter().copied().map(Ty::of).collect();
        Ok(Self { parameters, result: ty.results().first().copied().map(Ty::of) })
    }
}
