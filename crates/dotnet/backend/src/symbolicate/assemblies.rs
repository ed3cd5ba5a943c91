//! The method and the line of a managed frame, from the assemblies that ran and their PDBs.

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::Result;
use stackmark_backend::files::about;
use stackmark_cil::{Metadata, Pdb, SourceRange, Table, Token, Type, rows};
use stackmark_r2r::{Assembly, Error, Files, NoLine};
use stackmark_tools::SourcePlace;
use stackmark_tools::symbolication::{IntermediateMethod, TraceFrame};

use super::managed_frames::ManagedFrame;
use super::statement::statement_at;
use super::{Advice, Resolved};

const NO_IL_OFFSETS: &str = "some frames have no IL offset, which a line needs. Publish with <RuntimeHostConfigurationOption \
                             Include=\"Switch.System.Diagnostics.StackTrace.ShowILOffsets\" Value=\"true\" /> in an ItemGroup";
const KEEP_PDB: &str = "name that of the same publish with --pdb. A trimmed app's are in obj/Release/FRAMEWORK/linked";
const NO_PDB_ID: &str =
    "it was published without symbols. Publish with -p:DebugType=portable -p:TrimmerRemoveSymbols=false";

/// A method of one of the assemblies.
#[derive(Clone, Copy)]
struct Method<'b, 'a> {
    assembly: &'b Assembly<'a>,
    token: Token,
}

pub struct Assemblies<'b, 'a> {
    files: &'a Files,
    pdbs: &'b [PathBuf],
    /// The types of each full name, in which a dot also leads to a nested type.
    types: HashMap<String, Vec<(&'b Assembly<'a>, Token)>>,
}

impl<'b, 'a> Assemblies<'b, 'a> {
    pub fn new(files: &'a Files, assemblies: &'b [Assembly<'a>], pdbs: &'b [PathBuf]) -> Result<Self> {
        let (mut types, mut builds) = (HashMap::<_, Vec<_>>::new(), Vec::new());
        for assembly in assemblies {
            // One assembly may be there twice, as a `.dll` and as a `.wasm`. Trimming keeps its id, but not its methods.
            let Assembly { path, metadata, .. } = assembly;
            let build = (about(path, metadata.mvid())?, metadata.row_count(Table::MethodDef));
            if builds.contains(&build) {
                continue;
            }
            builds.push(build);
            for token in metadata.tokens(Table::TypeDef) {
                types.entry(about(path, runtime_name(metadata, token))?).or_default().push((assembly, token));
            }
        }
        Ok(Self { files, pdbs, types })
    }

    /// `callee` is the frame before this one.
    pub fn resolve(
        &self,
        frame: &ManagedFrame<'_>,
        callee: Option<&ManagedFrame<'_>>,
        advice: &mut Advice,
    ) -> Result<Resolved> {
        let intermediate_offset = frame.il.map(|il| il.0);
        let known = TraceFrame { intermediate_offset, ..TraceFrame::default() };
        let named = self.named(frame)?;
        let mut methods = Vec::new();
        for &method in &named {
            if about(&method.assembly.path, method.is_of_same_build(frame))? {
                methods.push(method);
            }
        }
        if methods.len() > 1 {
            methods = overloads(&methods, frame)?;
        }
        let reason = match (&methods[..], named.first()) {
            (&[method], _) => {
                let (place, found) = about(&method.assembly.path, self.in_method(method, frame, callee, advice))?;
                return Ok((vec![place], TraceFrame { intermediate_offset, ..found }));
            }
            ([], Some(Method { assembly, .. })) => {
                advice.insert(format!("{}: the trace is of another build of it", assembly.path.display()));
                "the frame is of another build of its assembly"
            }
            ([], None) => "the method is in none of the assemblies",
            _ => "several methods have this name and these parameters",
        };
        Ok((Vec::new(), TraceFrame { reason: Some(reason.into()), ..known }))
    }

    /// The methods of the frame's name. The name of a method can have dots too, so each dot may be where it starts.
    fn named(&self, frame: &ManagedFrame<'_>) -> Result<Vec<Method<'b, 'a>>> {
        let mut methods = Vec::new();
        for (dot, _) in frame.name.match_indices('.') {
            for &(assembly, ty) in self.types.get(&frame.name[..dot]).into_iter().flatten() {
                let tokens = about(&assembly.path, methods_named(&assembly.metadata, ty, &frame.name[dot + 1..]))?;
                methods.extend(tokens.into_iter().map(|token| Method { assembly, token }));
            }
        }
        Ok(methods)
    }

    fn in_method(
        &self,
        method: Method<'b, 'a>,
        frame: &ManagedFrame<'_>,
        callee: Option<&ManagedFrame<'_>>,
        advice: &mut Advice,
    ) -> Result<(SourcePlace, TraceFrame), Error> {
        let Assembly { path, container, metadata, .. } = method.assembly;
        let mut place = SourcePlace::in_function(frame.name.clone());
        let traced = |reason: Option<&str>| TraceFrame {
            binary: Some(path.display().to_string()),
            method: Some(IntermediateMethod { token: method.token.0, parameters: frame.parameters.trim().to_owned() }),
            reason: reason.map(str::to_owned),
            ..TraceFrame::default()
        };
        // Nobody has the symbols of the class library that was trimmed for an app.
        let name = metadata.assembly_name()?.unwrap_or_default();
        let is_framework = name.starts_with("System.") || name.starts_with("Microsoft.");
        if frame.il.is_none() && !is_framework {
            advice.insert(NO_IL_OFFSETS.into());
        }
        let pdb = match method.assembly.pdb(self.files, self.pdbs) {
            Ok(Some(pdb)) => pdb,
            Ok(None) if is_framework => return Ok((place, traced(Some("this is library code")))),
            Ok(None) => {
                advice.insert(match container.pdb_reference()? {
                    Some(_) => format!("{}: no PDB was found: {KEEP_PDB}", path.display()),
                    None => format!("{}: {NO_PDB_ID}", path.display()),
                });
                return Ok((place, traced(Some(&NoLine::NoPdb.to_string()))));
            }
            Err(error) => {
                advice.insert(format!("{error}. For {name}, {KEEP_PDB}"));
                return Ok((place, traced(Some("its PDB cannot be used"))));
            }
        };

        let running = running_method(metadata, pdb, method.token, frame, callee)?;
        let points = pdb.sequence_points(running)?;
        let sources: Vec<SourceRange> = points.iter().filter_map(|point| point.source).collect();
        let body = container.body(metadata.get::<rows::MethodDef>(running)?.rva)?;
        let statement = match (frame.il, body, &sources[..]) {
            (Some(il), Some(body), _) if (il.0 as usize) < body.code.len() => {
                statement_at(metadata, &body, &points, il)?
            }
            // A method on one line needs no offset.
            (None, _, [first, ..]) if sources.iter().all(|source| source.line == first.line) => Some((*first, true)),
            _ => None,
        };
        let Some((source, exact)) = statement else {
            place.file = sources.first().map(|source| pdb.document_path(source.document)).transpose()?;
            let unmapped = NoLine::Unmapped.to_string();
            return Ok((
                place,
                traced(Some(if frame.il.is_none() { "the frame has no IL offset" } else { &unmapped })),
            ));
        };
        let (file, column) = (Some(pdb.document_path(source.document)?), frame.il.map(|_| source.column));
        Ok((SourcePlace { file, line: Some(source.line), column, exact, ..place }, traced(None)))
    }
}

impl Method<'_, '_> {
    /// Whether it has the frame's number of parameters, and its token and module where the frame gives those.
    fn is_of_same_build(self, frame: &ManagedFrame<'_>) -> Result<bool, Error> {
        let metadata = &self.assembly.metadata;
        if let Some((module, token)) = frame.token {
            let own = metadata.string(metadata.get::<rows::Module>(Token::new(Table::Module, 1))?.name)?;
            if token != self.token || module != own {
                return Ok(false);
            }
        }
        if let Some(stated) = frame.mvid {
            // A GUID is written with its first three fields reversed.
            let mut mvid = metadata.mvid()?;
            [0..4, 4..6, 6..8].into_iter().for_each(|field| mvid[field].reverse());
            if u128::from_str_radix(stated, 16) != Ok(u128::from_be_bytes(mvid)) {
                return Ok(false);
            }
        }
        Ok(self.parameters()?.len() == frame.parameter_types().len())
    }

    fn parameters(self) -> Result<Vec<Type>, Error> {
        let metadata = &self.assembly.metadata;
        Ok(metadata.method_signature(metadata.get::<rows::MethodDef>(self.token)?.signature)?.parameters)
    }
}

/// Those of several methods whose parameters have the frame's types, or else all of them.
fn overloads<'b, 'a>(methods: &[Method<'b, 'a>], frame: &ManagedFrame<'_>) -> Result<Vec<Method<'b, 'a>>> {
    let (stated, mut fitting) = (frame.parameter_types(), Vec::new());
    for &method in methods {
        let Assembly { path, metadata, .. } = method.assembly;
        let mut fits = true;
        for (ty, stated) in about(path, method.parameters())?.iter().zip(&stated) {
            fits &= about(path, is_called(metadata, ty, stated))?;
        }
        fitting.extend(fits.then_some(method));
    }
    Ok(if fitting.is_empty() { methods.to_vec() } else { fitting })
}

/// Whether a runtime may call a type by this simple name. Mono prints a type parameter's argument in its place.
fn is_called(metadata: &Metadata<'_>, ty: &Type, name: &str) -> Result<bool, Error> {
    let inner = |ty, suffix| name.strip_suffix(suffix).map_or(Ok(false), |name| is_called(metadata, ty, name));
    match ty {
        Type::Primitive(primitive) => Ok(name == format!("{primitive:?}") || name == primitive.keyword()),
        Type::Class(token) | Type::ValueType(token) => Ok(metadata.type_name_parts(*token)?.1 == name),
        Type::Instance(ty, _) | Type::Modified { inner: ty, .. } => is_called(metadata, ty, name),
        Type::Vector(element) | Type::Array(element, _) => inner(element, "[]"),
        Type::ByRef(referent) => inner(referent, "&"),
        Type::Pointer(pointee) => inner(pointee, "*"),
        _ => Ok(true),
    }
}

/// The method that the frame's offset is in. For an `async` method or an iterator, .NET prints the name and the token
/// of the method that the user wrote, beside an offset into a method of its state machine.
fn running_method(
    metadata: &Metadata<'_>,
    pdb: &Pdb<'_>,
    method: Token,
    frame: &ManagedFrame<'_>,
    callee: Option<&ManagedFrame<'_>>,
) -> Result<Token, Error> {
    let Some(move_next) = pdb.move_next_method(method)? else { return Ok(method) };
    let machine = metadata.owner(move_next)?;
    if let Some(name) = frame.iterator_method {
        return Ok(methods_named(metadata, machine, name)?.first().copied().unwrap_or(method));
    }
    let is_iterator = metadata.owned(Table::MethodDef, machine).any(|token| {
        let name = metadata.get::<rows::MethodDef>(token).and_then(|row| metadata.string(row.name));
        name.is_ok_and(|name| name.ends_with(".get_Current"))
    });
    // The method itself is on the stack only while it starts its machine.
    let is_starting =
        callee.is_some_and(|callee| callee.name.contains("MethodBuilder") && callee.name.ends_with(".Start"));
    Ok(if is_iterator || is_starting { method } else { move_next })
}

fn methods_named(metadata: &Metadata<'_>, ty: Token, name: &str) -> Result<Vec<Token>, Error> {
    let mut found = Vec::new();
    for token in metadata.owned(Table::MethodDef, ty) {
        if metadata.string(metadata.get::<rows::MethodDef>(token)?.name)? == name {
            found.push(token);
        }
    }
    Ok(found)
}

/// A type's name as in a frame, where `string` is `System.String`.
fn runtime_name(metadata: &Metadata<'_>, ty: Token) -> Result<String, Error> {
    Ok(match metadata.type_name_parts(ty)? {
        ("System", name) => format!("System.{name}"),
        _ => metadata.type_name(ty, &[])?,
    })
}
