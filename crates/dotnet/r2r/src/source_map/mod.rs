//! An image with its PDB as a [`SourceMap`].
//!
//! Each bound with a line becomes an approximate mark, and each confirmed call an exact one that governs that
//! instruction alone. A method whose offsets cannot be trusted gets its name and nothing else.

mod code;
mod sources;
mod variables;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;

pub use code::ImageCode;
use sha2::{Digest, Sha256};
pub use sources::{Sources, source_text};
use stackmark_cil::IlOffset;
use stackmark_map::{
    Function, FunctionId, Mark, MarkId, MarkKind, Position, Precision, Producer, Scope, ScopeId, ScopeKind, Site,
    SourceMap, Span, Statement, StatementId, StatementKind, Tables, Target, TypeId, UnitId,
};

use crate::lines::{MethodLines, Origin};
use crate::{
    Architecture, Declaration, Detail, Error, FunctionCode, Image, Method, ModuleIndex, Result, SectionId, VariableType,
};

impl Image<'_> {
    /// The map of these methods alone. Its cost depends on them, and not on the size of the image.
    pub fn source_map(&self, methods: &[Method]) -> Result<SourceMap> {
        self.debug_table()?;
        self.check_descriptor()?;
        let target = if self.layout().architecture == Architecture::Wasm32 { Target::Wasm } else { Target::Native };
        let (compiler, version) = self.compiler().split_once(' ').unwrap_or((self.compiler(), ""));
        let mut builder = Builder {
            image: self,
            tables: Tables::new(target, self.identity()?, Producer::new("csharp", compiler, version)),
            sources: Sources::new(self.files(), self.path()),
            types: HashMap::new(),
            statements: HashMap::new(),
            units: HashSet::new(),
        };
        methods.iter().try_for_each(|&method| builder.method(method))?;
        let mut tables = builder.tables;
        tables.precision = if tables.marks.is_empty() { Precision::Function } else { Precision::Line };
        SourceMap::new(tables).map_err(|error| Error::Inconsistent(error.to_string()))
    }

    /// A hash of what was compiled, by what, and where it all went. Hashing the code would mean reading all of it.
    fn identity(&self) -> Result<String> {
        let mut identity = self.compiler().as_bytes().to_vec();
        self.header().write(&mut identity);
        identity.extend(self.section(SectionId::MANIFEST_MVIDS, "manifest MVIDs")?.rest());
        if !self.is_composite()
            && let Some(own) = self.assembly(ModuleIndex::OWN)?
        {
            identity.extend(own.metadata.mvid()?);
        }
        Ok(hex::encode(Sha256::digest(identity)))
    }
}

struct Builder<'i, 'a> {
    image: &'i Image<'a>,
    tables: Tables,
    sources: Sources<'i>,
    types: HashMap<VariableType, TypeId>,
    statements: HashMap<Span, StatementId>,
    units: HashSet<UnitId>,
}

/// A method's scopes with the IL that each covers: the method's own, and then blocks, each before those inside it.
struct Scopes(Vec<(Range<IlOffset>, ScopeId)>);

impl Scopes {
    fn function(&self) -> ScopeId {
        self.0[0].1
    }

    fn innermost(&self, il: &Range<IlOffset>) -> ScopeId {
        let around = self.0.iter().rfind(|(range, _)| range.start <= il.start && il.end <= range.end);
        around.map_or(self.function(), |&(_, scope)| scope)
    }
}

impl Builder<'_, '_> {
    fn method(&mut self, method: Method) -> Result<()> {
        let image = self.image;
        let (disassembly, debug) = (image.disassemble(method, Detail::Offsets)?, image.debug_info(method)?);
        // A tool that merges identical functions leaves two methods with one body. The first one names it.
        if !disassembly.functions.first().is_some_and(|root| self.units.insert(root.unit)) {
            return Ok(());
        }
        let function = FunctionId::push(&mut self.tables.functions, Function::new(image.method_name(method)?, None));
        let scope =
            ScopeId::push(&mut self.tables.scopes, Scope { kind: ScopeKind::Function { function }, span: None });
        let mut scopes = Scopes(vec![(IlOffset(0)..IlOffset(u32::MAX), scope)]);

        let mut sites = BTreeMap::new();
        for code in &disassembly.functions {
            sites.insert(code.position(code.origin), (scope, None));
        }
        if let Some(declaration) = image.declaration(method)? {
            let trusted = image.offsets_map(&disassembly, &debug.bounds)?;
            let records = if trusted { &debug.variables[..] } else { &[] };
            self.declare(&declaration, function, &mut scopes, &disassembly, records)?;
            if trusted {
                let lines = MethodLines::new(image, &declaration, &disassembly, &debug.bounds)?;
                for (index, code) in disassembly.functions.iter().enumerate() {
                    self.mark(&declaration, code, index == 0, &lines, &scopes, &mut sites)?;
                }
            }
            if let Some((_, Some(entry))) = disassembly.functions[0]
                .ops
                .first()
                .and_then(|op| sites.get(&disassembly.functions[0].position(op.address)))
            {
                self.tables[function].span = Some(self.tables[*entry].span);
            }
        }
        let site = |(position, (scope, owner))| Site { position, scope: Some(scope), owner, stack_height: None };
        self.tables.sites.extend(sites.into_iter().map(site));
        Ok(())
    }

    fn mark(
        &mut self,
        declaration: &Declaration<'_, '_>,
        code: &FunctionCode,
        root: bool,
        lines: &MethodLines,
        scopes: &Scopes,
        sites: &mut BTreeMap<Position, (ScopeId, Option<MarkId>)>,
    ) -> Result<()> {
        let mut place = |position, kind, origin: Option<Origin>| {
            let Some(origin) = origin else { return Ok((scopes.function(), None)) };
            let pdb = declaration.pdb()?.ok_or(Error::Inconsistent("a line without a PDB".into()))?;
            let span = self.sources.span(pdb, origin.source, &mut self.tables.files)?;
            let statement = Statement { kind: StatementKind::Expression, span, condition: None };
            let statement = *self
                .statements
                .entry(span)
                .or_insert_with(|| StatementId::push(&mut self.tables.statements, statement));
            let scope = match kind {
                MarkKind::Entry => scopes.function(),
                _ => scopes.innermost(&(origin.il..IlOffset(origin.il.0.saturating_add(1)))),
            };
            let mark = Mark {
                statement: Some(statement),
                approximate: !origin.exact,
                ..Mark::new(position, kind, span, scope)
            };
            Ok::<_, Error>((scope, Some(MarkId::push(&mut self.tables.marks, mark))))
        };

        // The stretch that the last instruction was in, and its site.
        let mut current = None;
        let mut after_call = false;
        for op in &code.ops {
            let position = code.position(op.address);
            let stretch = lines.stretches.partition_point(|&(start, _)| start <= op.native);
            let site = match current {
                Some((same, site)) if same == stretch => after_call.then_some(site),
                _ => {
                    let kind = if root && current.is_none() { MarkKind::Entry } else { MarkKind::Statement };
                    let site = place(position, kind, lines.stretch_at(op.native))?;
                    current = Some((stretch, site));
                    Some(site)
                }
            };
            let call =
                lines.call_at(op.native).map(|call| place(position, MarkKind::Expression, Some(call))).transpose()?;
            after_call = call.is_some();
            sites.extend(call.or(site).map(|site| (position, site)));
        }
        Ok(())
    }
}
