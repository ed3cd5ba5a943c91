//! Methods: a root, the funclets that follow it, and the entry point that says which method it is.

use stackmark_cil::Directory;

use super::{Image, cached};
use crate::tables::entry_points::{EntryPoint, INSTANCES, instance_at, read_definitions, read_instances};
use crate::{
    CoreHeader, DebugInfo, Error, FunctionIndex, GcInfo, MethodReference, ModuleIndex, Result, RuntimeFunction,
    SectionId,
};

/// A compiled method.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Method {
    /// The function that callers enter.
    pub root: FunctionIndex,
    /// How many funclets follow it: one for each `catch`, filter and `finally`.
    pub funclets: u32,
}

impl Method {
    /// The root, then the funclets.
    pub fn functions(self) -> impl Iterator<Item = FunctionIndex> {
        (self.root.0..=self.root.0 + self.funclets).map(FunctionIndex)
    }
}

impl<'a> Image<'a> {
    /// The entry point of each runtime function. The tables lead the other way, so this reads all of them, once.
    pub(super) fn roots(&self) -> Result<&[Option<EntryPoint>]> {
        let read = || {
            let mut roots = vec![None; self.functions.count() as usize];
            let mut enter = |root, function: FunctionIndex| match roots.get_mut(function.0 as usize) {
                Some(entry) => {
                    entry.get_or_insert(root);
                    Ok(())
                }
                None => Err(Error::malformed("entry point", "it names a runtime function that is not there")),
            };
            let mut components = self.section(SectionId::COMPONENTS, "ComponentAssemblies section")?;
            for module in self.compiled_modules()? {
                let place = if self.is_composite() {
                    let (_cli_header, core) = (Directory::read(&mut components)?, Directory::read(&mut components)?);
                    let core = CoreHeader::read(&mut self.container.reader(core.rva, "component header")?)?;
                    core.section(SectionId::METHOD_ENTRY_POINTS)
                } else {
                    self.header.core.section(SectionId::METHOD_ENTRY_POINTS)
                };
                if let Some(place) = place {
                    let section = self.container.bytes(place, "MethodDefEntryPoints section")?;
                    read_definitions(section, |token, function| {
                        enter(EntryPoint { module, token, signature: None }, function)
                    })?;
                }
            }
            let instances = self.section(SectionId::INSTANCE_ENTRY_POINTS, INSTANCES)?.rest();
            if !instances.is_empty() {
                read_instances(instances, enter)?;
            }
            Ok(roots)
        };
        cached(&self.roots, read).map(Vec::as_slice)
    }

    pub(super) fn is_root(&self, function: FunctionIndex) -> Result<bool> {
        match (self.functions.is_funclet(function)?, &self.debug) {
            (Some(funclet), _) => Ok(!funclet),
            // Stubs have debug information and no entry point.
            (None, Some(debug)) if debug.has(function)? => Ok(true),
            (None, _) => Ok(self.roots()?.get(function.0 as usize).is_some_and(Option::is_some)),
        }
    }

    /// The method that a root or funclet belongs to.
    pub fn method_of(&self, function: FunctionIndex) -> Result<Method> {
        let mut root = function;
        while !self.is_root(root)? {
            root.0 =
                root.0.checked_sub(1).ok_or(Error::malformed("RuntimeFunctions section", "a funclet has no root"))?;
        }
        let mut end = function.0 + 1;
        while end < self.functions.count() && !self.is_root(FunctionIndex(end))? {
            end += 1;
        }
        Ok(Method { root, funclets: end - root.0 - 1 })
    }

    /// Every method, in the order of its code.
    pub fn methods(&self) -> Result<Vec<Method>> {
        let mut methods: Vec<Method> = Vec::new();
        for function in (0..self.functions.count()).map(FunctionIndex) {
            match methods.last_mut() {
                Some(method) if !self.is_root(function)? => method.funclets += 1,
                Some(_) => methods.push(Method { root: function, funclets: 0 }),
                None => methods.push(Method { funclets: 0, ..self.method_of(function)? }),
            }
        }
        Ok(methods)
    }

    /// What a method's entry point calls it, and the module in which that is to be read. `None` for a stub.
    pub fn entry_point(&self, method: Method) -> Result<Option<(ModuleIndex, MethodReference)>> {
        let Some(&Some(EntryPoint { module, token, signature })) = self.roots()?.get(method.root.0 as usize) else {
            return Ok(None);
        };
        let section = self.section(SectionId::INSTANCE_ENTRY_POINTS, INSTANCES)?.rest();
        let instance = signature.map(|position| instance_at(section, position as usize)).transpose()?;
        Ok(Some((module, instance.unwrap_or(MethodReference::new(token)))))
    }

    /// A root or funclet, with its unwind data.
    pub fn runtime_function(&self, function: FunctionIndex) -> Result<RuntimeFunction<'a>> {
        self.functions.get(&self.container, function)
    }

    /// A method's bounds and variable records.
    pub fn debug_info(&self, method: Method) -> Result<DebugInfo> {
        self.debug_table()?.get(method.root)?.map_or(Ok(DebugInfo::default()), |blob| blob.decode(self.layout))
    }

    /// A method's GC slots; `None` where [their layout is not known](crate::Layout::has_known_gc_slots).
    pub fn gc_info(&self, method: Method) -> Result<Option<GcInfo>> {
        let known = self.layout.has_known_gc_slots();
        known.then(|| GcInfo::read(self.runtime_function(method.root)?.after_unwind, self.layout)).transpose()
    }
}
