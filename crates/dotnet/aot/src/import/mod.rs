//! Translates IL, and the stubs that have none, to the intermediate form.
//!
//! The evaluation stack exists only here. Its entries stay symbolic for as long as they can: a constant, a type or a
//! box becomes code when something needs its value, so a test such as `typeof(T) == typeof(int)` costs nothing and its
//! dead arm is never read. Every argument and local is a frame slot, which the optimizer may take away.
//!
//! This knows [`types`](crate::types), and asks [`reach`](crate::reach) for the id of each routine and datum that it
//! mentions. It sees one routine at a time, and no address.

mod arithmetic;
mod arrays;
mod blocks;
mod builder;
mod calls;
mod conversions;
mod creation;
mod crossing;
mod fields;
mod folding;
mod foresight;
mod intrinsics;
mod machine;
mod nesting;
mod objects;
mod opcodes;
mod reflection;
mod regions;
mod stack;
mod stubs;
mod variables;

pub use folding::ConstantResults;
use rustc_hash::FxHashSet;
use stack::Item;
use stackmark_cil::Primitive;
use stackmark_codegen::ir::{Block, BlockId, Body, Exit, Id, Inlining, Instance, Method, MethodId, Origin, Ty, Value};

use crate::boundary::{self, REGISTRATION, native_name};
use crate::reach::{Analysis, Routine, missing_feature};
use crate::types::{AssemblyId, Context, MethodInstance, Repr, Signature, Universe};
use crate::{Error, Result};

/// Bits of a method's implementation flags.
const NO_INLINING: u16 = 0x08;
const NO_OPTIMIZATION: u16 = 0x40;
const AGGRESSIVE_INLINING: u16 = 0x100;

/// The translation of one routine.
struct Importer<'i, 'u, 'a> {
    analysis: &'i mut Analysis<'u, 'a>,
    results: &'i mut ConstantResults,
    universe: &'u Universe<'a>,
    /// The method whose IL this is, or that this stub stands for.
    source: MethodInstance,
    signature: Signature,
    application: bool,
    body: Body,
    block: BlockId,
    origin: Origin,
    stack: Vec<Item>,
    /// Where each IL argument and then each local is.
    homes: Vec<variables::Home>,
    settled: variables::Settled,
    return_buffer: Option<Value>,
    /// References that are never null: `this`, and new objects.
    trusted: FxHashSet<Value>,
}

/// The method of the module for a routine.
pub fn translate(analysis: &mut Analysis<'_, '_>, results: &mut ConstantResults, routine: Routine) -> Result<Method> {
    let universe = analysis.universe;
    let (method, signature) = stubs::outline(analysis, routine)?;
    let Routine::Method(_) = routine else {
        let mut importer = Importer::new(analysis, results, method, signature, false)?;
        if let Routine::Import(_) = routine {
            return importer.finish_import(routine);
        }
        importer.stub(routine)?;
        return importer.finish(routine);
    };
    let source = analysis.overlay.body_for(method)?;
    let mut importer = Importer::new(analysis, results, source, signature.clone(), false)?;
    if source == method && importer.forward_intrinsic(method)? {
        return importer.finish(routine);
    }
    // The bodies that .NET's generator gives these are for Mono.
    if let Some(imported) = boundary::imported(universe, method)? {
        importer.call_host(method, &imported)?;
        return importer.finish(routine);
    }
    if universe.definition_name(universe[method].owner) == REGISTRATION {
        importer.leave_with(None)?;
        return importer.finish(routine);
    }
    if let Some(feature) = missing_feature(universe, source) {
        return Err(Error::Unsupported(feature.into()));
    }
    let assembly = &universe[universe[source].def.assembly];
    let Some(il) = universe.body(source)? else {
        if universe[source].def.assembly != AssemblyId::OVERLAY {
            return Err(Error::Unsupported("native code".into()));
        }
        return importer.finish_import(routine);
    };

    let mut forced = Vec::new();
    let mut translated = loop {
        let mut importer = Importer::new(analysis, results, source, signature.clone(), assembly.application)?;
        match importer.translate_il(&il, &forced)? {
            Some(offset) => forced.push(offset),
            None => break importer.finish(routine)?,
        }
    };
    let flags = universe[source].row.impl_flags;
    translated.entry_point = (source == method).then(|| universe.entry_point(method));
    translated.optimize = flags & NO_OPTIMIZATION == 0;
    translated.inlining = match flags {
        _ if flags & NO_INLINING != 0 => Inlining::Never,
        _ if flags & AGGRESSIVE_INLINING != 0 => Inlining::Always,
        _ => Inlining::Default,
    };
    Ok(translated)
}

/// A method with a routine's signature that throws `PlatformNotSupportedException`.
pub fn throwing(
    analysis: &mut Analysis<'_, '_>,
    results: &mut ConstantResults,
    routine: Routine,
    feature: &str,
) -> Result<Method> {
    let (method, signature) = stubs::outline(analysis, routine)?;
    let message = format!("Stackmark does not support {feature}: {}", analysis.universe.generic_name(method));
    let mut importer = Importer::new(analysis, results, method, signature, false)?;
    importer.helper("Faults.Unsupported", &[], vec![Item::text(&message)])?;
    Ok(Method { inlining: Inlining::Never, ..importer.finish(routine)? })
}

impl<'i, 'u, 'a> Importer<'i, 'u, 'a> {
    fn new(
        analysis: &'i mut Analysis<'u, 'a>,
        results: &'i mut ConstantResults,
        source: MethodInstance,
        signature: Signature,
        application: bool,
    ) -> Result<Self> {
        let mut body = Body::default();
        body.instances.add(Instance { method: MethodId::new(analysis.methods.len()), call: None });
        let block = body.blocks.add(Block::default());
        let mut importer = Self {
            universe: analysis.universe,
            analysis,
            results,
            source,
            signature,
            application,
            body,
            block,
            origin: Origin::default(),
            stack: Vec::new(),
            homes: Vec::new(),
            settled: variables::Settled::default(),
            trusted: FxHashSet::default(),
            return_buffer: None,
        };
        importer.declare_parameters()?;
        Ok(importer)
    }

    fn context(&self) -> Context<'u> {
        self.universe.context(self.source)
    }

    fn primitive(&self, primitive: Primitive) -> Result<crate::types::TypeId> {
        self.universe.primitive(primitive)
    }

    fn parameter_types(&self) -> Vec<Ty> {
        self.body.blocks[BlockId(0)].parameters.iter().map(|&value| self.body.values[value]).collect()
    }

    /// Returns from the root, with a result unless the method has none.
    fn leave_with(&mut self, result: Option<Item>) -> Result<()> {
        let ty = self.signature.result;
        let value = match (self.universe.passing(ty)?, result, self.return_buffer) {
            (Repr::Void, _, _) => None,
            (_, None, _) => return Err(Error::invalid("it returns nothing")),
            (_, Some(result), Some(buffer)) => self.store(buffer, 0, ty, result).map(|()| None)?,
            (_, Some(result), None) => Some(self.pass(result, ty)?),
        };
        self.end(Exit::Return(value));
        Ok(())
    }

    /// Whether the method computes a property of the user's. That does not depend on a PDB, which changes no code.
    fn is_users_getter(&self) -> Result<bool> {
        let method = &self.universe[self.source];
        let assembly = &self.universe[method.def.assembly];
        let is_getter = method.name.starts_with("get_") && self.signature.parameters.is_empty();
        Ok(is_getter
            && assembly.application
            && !assembly.package
            && assembly.attribute(method.def.token, "CompilerGeneratedAttribute")?.is_none())
    }

    /// The function of the host's that the method's `[DllImport]` names.
    fn finish_import(self, routine: Routine) -> Result<Method> {
        let def = self.universe[self.source].def;
        let import = native_name(&self.universe[def.assembly], def.token)?;
        let import = import.ok_or_else(|| Error::Unsupported("native code".into()))?;
        Ok(Method { body: None, import: Some(import), ..self.finish(routine)? })
    }

    fn is_rare(&self) -> Result<bool> {
        let def = self.universe[self.source].def;
        let is_overlay = def.assembly == crate::types::AssemblyId::OVERLAY;
        Ok(is_overlay && self.universe[def.assembly].attribute(def.token, "RareAttribute")?.is_some())
    }

    fn finish(self, routine: Routine) -> Result<Method> {
        Ok(Method {
            name: self.analysis.name(routine),
            parameters: self.parameter_types(),
            result: match self.universe.passing(self.signature.result)? {
                Repr::Scalar(access) => Some(access.ty()),
                Repr::Void | Repr::Struct => None,
            },
            optimize: true,
            application: self.application,
            kept: routine == Routine::Method(self.source) && self.is_users_getter()?,
            rare: self.is_rare()?,
            body: Some(self.body),
            ..Method::default()
        })
    }
}
