//! An instance of a library on the engine, which makes the calls of its tape one after the other.

use stackmark_interop::recording::STACK_TOP;
use wasmtime::{AsContextMut, Caller, Extern, ExternType, Func, Instance, Linker, Memory, Store, Val, ValType};

use super::Entry;
use crate::counting::current_call;
use crate::ending::Conclusion;
use crate::error::{Error, Result};
use crate::host::{Console, Host, Reply, is_built_in, open};

/// How the data of a store leads to its host.
pub(super) type HostOf<T, C> = fn(&mut T) -> Option<&mut Host<C>>;

pub(crate) struct Live<T: 'static, C> {
    pub store: Store<T>,
    pub instance: Instance,
    memory: Memory,
    host: HostOf<T, C>,
    /// How many calls it has made.
    pub calls: usize,
}

impl<T, C: Console> Live<T, C> {
    /// Unless it is empty, `start` is what memory holds from the top of the stack on.
    pub fn new(
        linker: &Linker<T>,
        compiled: &wasmtime::Module,
        (data, host): (T, HostOf<T, C>),
        start: &[u8],
    ) -> Result<Self> {
        let mut store = Store::new(compiled.engine(), data);
        let instance = linker.instantiate(&mut store, compiled)?;
        let memory = crate::run::memory(instance, &mut store, "memory")?;
        if !start.is_empty() {
            let pages = ((STACK_TOP + start.len()) as u64).div_ceil(memory.page_size(&store));
            let missing = pages.saturating_sub(memory.size(&store));
            memory.grow(&mut store, missing)?;
            memory.data_mut(&mut store)[STACK_TOP..][..start.len()].copy_from_slice(start);
        }
        Ok(Self { store, instance, memory, host, calls: 0 })
    }

    /// Its memory and its host.
    pub fn state(&mut self) -> Result<(&mut [u8], &mut Host<C>)> {
        let (memory, data) = self.memory.data_and_store_mut(&mut self.store);
        Ok((memory, (self.host)(data).ok_or(Error::NoHost)?))
    }

    /// Makes the next call. The thread must have [a large stack](crate::engine::on_large_stack).
    pub fn call_next(&mut self) -> Result<Conclusion> {
        self.calls += 1;
        let (_, host) = self.state()?;
        let (entry, symbol) = host.begin_call()?;
        let function = self.instance.get_func(&mut self.store, &symbol);
        let result = call(function, &mut self.store, &entry);
        let (memory, host) = self.state()?;
        host.conclude(result, memory)
    }
}

/// Defines each import that is not one of our functions of WASI.
pub(crate) fn define_imports<T: 'static, C: Console>(
    linker: &mut Linker<T>,
    compiled: &wasmtime::Module,
    host: HostOf<T, C>,
) -> wasmtime::Result<()> {
    for import in compiled.imports().filter(|import| !is_built_in(import.module(), import.name())) {
        let ExternType::Func(ty) = import.ty() else { continue };
        let (module, name, result_type) = (import.module().to_owned(), import.name().to_owned(), ty.results().next());
        linker.func_new(import.module(), import.name(), ty, move |mut caller, arguments, results| {
            let arguments: Vec<_> = arguments.iter().filter_map(|&value| crate::guest::bits(value)).collect();
            let (memory, own) = open(&mut caller, host)?;
            let reply = own.call((&module, &name), &arguments, memory)?;
            let result = finish_import(&mut caller, host, reply)?;
            if let (Some(place), Some(ty)) = (results.first_mut(), &result_type) {
                *place = value(ty, result.unwrap_or_default());
            }
            Ok(())
        })?;
    }
    Ok(())
}

/// Makes the calls that the host made from within an import, and gives the import's result.
fn finish_import<T, C: Console>(
    caller: &mut Caller<'_, T>,
    host: HostOf<T, C>,
    mut reply: Reply,
) -> wasmtime::Result<Option<u64>> {
    loop {
        let entry = match reply {
            Reply::Value(result) => return Ok(result),
            Reply::Enter(entry) => entry,
        };
        let symbol = open(caller, host)?.1.symbol(&entry)?;
        let function = caller.get_export(&symbol).and_then(Extern::into_func);
        // Each of these calls is on the path of the import, and not of whatever the one before called last.
        let import = current_call(caller).map(|slot| *slot);
        let result = call(function, &mut *caller, &entry)?;
        if let Some((slot, import)) = current_call(caller).zip(import) {
            *slot = import;
        }
        reply = open(caller, host)?.1.resume_import(result)?;
    }
}

fn call(function: Option<Func>, mut store: impl AsContextMut, entry: &Entry) -> wasmtime::Result<Option<u64>> {
    let function = function.ok_or(Error::Foreign("it lacks an export that it lists"))?;
    let ty = function.ty(&store);
    let arguments: Vec<_> = ty.params().zip(&entry.arguments).map(|(ty, &bits)| value(&ty, bits)).collect();
    let mut results = vec![Val::I32(0); ty.results().len()];
    function.call(&mut store, &arguments, &mut results)?;
    Ok(results.pop().and_then(crate::guest::bits))
}

fn value(ty: &ValType, bits: u64) -> Val {
    match ty {
        ValType::I64 => Val::I64(bits as i64),
        ValType::F32 => Val::F32(bits as u32),
        ValType::F64 => Val::F64(bits),
        _ => Val::I32(bits as i32),
    }
}
