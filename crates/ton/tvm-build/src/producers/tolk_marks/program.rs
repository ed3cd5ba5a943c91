//! The parts of a map that do not depend on the code: files, types, functions, statements and globals.

use std::collections::HashMap;

use cranelift_entity::PrimaryMap;
use stackmark_map::{
    Function, FunctionId, Inlining, Location, Parameter, Tables, Type, TypeId, TypeKind, Variable, VariableId,
};

use super::input::{Event, FunctionIndex, Symbols, Typed};
use crate::index::index_type;
use crate::producers::Inconsistency;
use crate::producers::tolk_source::files::Sources;
use crate::producers::tolk_source::outline::{Methods, Outline};
use crate::syntax::tolk::{Kind, Node};

index_type! {
    /// The syntax of one function.
    struct OutlineId;
}

/// Expressions by name, each with the text that it is in.
type Values<'a> = HashMap<&'a str, (&'a Node, &'a str)>;

/// What the walk over the code looks things up in.
pub(super) struct Program<'a> {
    pub sources: &'a Sources<'a>,
    /// By mark id.
    pub events: &'a [Event],
    /// The instances of a generic function share one.
    outlines: PrimaryMap<OutlineId, Outline<'a>>,
    /// Absent for a function without a Tolk body.
    functions: PrimaryMap<FunctionIndex, Option<(FunctionId, OutlineId)>>,
    pub globals: HashMap<&'a str, VariableId>,
    pub constants: Values<'a>,
    /// The defaults of each struct's fields.
    pub defaults: HashMap<&'a str, Values<'a>>,
}

impl<'a> Program<'a> {
    /// Adds functions, statements and globals to `tables`, which has the types.
    pub fn new(
        sources: &'a Sources<'a>,
        events: &'a [Event],
        symbols: &Symbols,
        fift: &str,
        tables: &mut Tables,
    ) -> Result<Self, Inconsistency> {
        let mut program = Self {
            sources,
            events,
            outlines: PrimaryMap::new(),
            functions: PrimaryMap::new(),
            globals: HashMap::new(),
            constants: constants(sources),
            defaults: defaults(sources),
        };
        program.add_functions(symbols, tables)?;
        program.add_globals(fift, tables);
        Ok(program)
    }

    pub fn function(&self, f_idx: FunctionIndex) -> Option<(FunctionId, &Outline<'a>)> {
        let (id, outline) = (*self.functions.get(f_idx)?)?;
        Some((id, &self.outlines[outline]))
    }

    fn add_functions(&mut self, symbols: &Symbols, tables: &mut Tables) -> Result<(), Inconsistency> {
        let methods = Methods::of(self.sources);
        let mut outlined = HashMap::new();
        let mut inlinings = HashMap::new();
        for file in &self.sources.files {
            inlinings.extend(file.tree.functions().map(|it| (file.bytes(&it.node.range), it.inlining(file.text()))));
        }
        for raw in &symbols.functions {
            let Some(name) = self.sources.bytes(raw.ident_loc) else {
                self.functions.push(None);
                continue;
            };
            let file = &self.sources.files[name.file.index()];
            let around = file.tree.enclosing(name.range());
            let node = around.filter(|node| matches!(node.kind, Kind::Function { .. } | Kind::Lambda)).last();
            let node = node.ok_or(Inconsistency("a function is not where the compiler says"))?;
            let next = self.outlines.next_key();
            let outline = *outlined.entry(name).or_insert(next);
            if outline == next {
                let new = Outline::new(file, node, &methods, &mut tables.statements);
                self.outlines.push(new.ok_or(Inconsistency("a function has no body"))?);
            }

            let parameter = |raw: &Typed| Parameter { name: raw.name.clone(), ty: raw.ty_idx };
            let function = Function {
                // A function that is inlined in place says so in its marks, whatever its annotation.
                inlining: inlinings.get(&file.bytes(&node.range)).copied().unwrap_or(Inlining::Called),
                parameters: raw.params.iter().map(parameter).collect(),
                returns: Some(raw.return_ty_idx),
                ..Function::new(&raw.name, Some(self.sources.span(name)))
            };
            self.functions.push(Some((FunctionId::push(&mut tables.functions, function), outline)));
        }
        Ok(())
    }

    /// Fift numbers globals from 1, in the order of their `DECLGLOBVAR`s; a global that nothing uses has none.
    fn add_globals(&mut self, fift: &str, tables: &mut Tables) {
        let declared = fift.lines().filter_map(|line| line.trim().strip_prefix("DECLGLOBVAR $"));
        let indices: HashMap<_, _> = declared.zip(1..).collect();
        let assigned: HashMap<_, _> = (self.events.iter())
            .filter_map(|event| match event {
                Event::SetGlob { glob_name, ty_idx } => Some((glob_name.as_str(), *ty_idx)),
                _ => None,
            })
            .collect();

        for file in &self.sources.files {
            for global in file.tree.children.iter().filter(|node| node.kind == Kind::Global) {
                let ([name_node, type_node], Some(name)) = (global.children.as_slice(), global.name(file.text()))
                else {
                    continue;
                };
                let Some(&index) = indices.get(name.replace([' ', '\t'], "`").as_str()) else { continue };
                // Only an assignment's mark gives the type, so one that is never assigned is matched by spelling.
                let spelling = type_node.text(file.text());
                let ty = if let Some(&ty) = assigned.get(name) {
                    ty
                } else if let Some(index) = tables.types.iter().position(|ty| ty.name == spelling) {
                    TypeId::from_index(index)
                } else {
                    TypeId::push(&mut tables.types, Type { name: spelling.into(), size: 1, kind: TypeKind::Opaque })
                };
                let variable = Variable {
                    span: Some(file.span(&name_node.range)),
                    home: Some(Location::Global(index)),
                    ..Variable::new(name, ty, None)
                };
                self.globals.insert(name, VariableId::push(&mut tables.variables, variable));
            }
        }
    }
}

/// The top-level declarations of one kind, each with its file's text.
fn declarations<'a>(sources: &'a Sources, kind: Kind) -> impl Iterator<Item = (&'a Node, &'a str)> {
    sources.declarations().filter(move |(node, _)| node.kind == kind)
}

/// A constant with a declared type is left out, since it may be a union.
fn constants<'a>(sources: &'a Sources) -> Values<'a> {
    let untyped = declarations(sources, Kind::Constant).filter(|(node, _)| node.child(1).is_none());
    untyped.filter_map(|(node, text)| Some((node.name(text)?, (node.child(2)?, text)))).collect()
}

fn defaults<'a>(sources: &'a Sources) -> HashMap<&'a str, Values<'a>> {
    let of_struct = |(node, text): (&'a Node, &'a str)| {
        let fields = node.children.iter().filter(|field| field.kind == Kind::StructField);
        let defaults = fields.filter_map(|field| Some((field.name(text)?, (field.child(2)?, text))));
        Some((node.name(text)?, defaults.collect()))
    };
    declarations(sources, Kind::Struct).filter_map(of_struct).collect()
}
