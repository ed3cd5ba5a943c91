//! The twin of Tolk sources.

mod expressions;
mod functions;
mod statements;
mod variables;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt::Write as _;

use stackmark_map::twin::{Declared, DeclaredId, Demand, Probe, ProbeKind, Probes, Role};
use stackmark_map::{FileId, Inlining, LineColumn, SourceMap};
use stackmark_tvm_asm::signal::{Signal, fift_of_instruction};

use super::copy::Copy;
use super::{FIRST_METHOD_ID, TwinError, Written, imported_file, name_of, own_files, prelude_name, texts_of};
use crate::compiler::Language;
use crate::producers::tolk_source::files::{File, Sources};
use crate::producers::tolk_source::outline::Methods;
use crate::syntax::tolk::{Kind, Node, extent};

/// What is true of the whole program.
struct Program<'a> {
    demand: Demand,
    /// Whether the compiler tells its types. Only the maps of such a one have the arms of expressions.
    is_typed: bool,
    /// Whether the probes' functions must not be procedures of their own.
    inlines_probes: bool,
    methods: Methods<'a>,
    globals: HashMap<&'a str, DeclaredId>,
    /// The names of the functions that `lazy` may call.
    loaders: HashSet<&'a str>,
    /// Where the functions are named that the real build inlines. That decides what `lazy` loads, and probes would
    /// make them too long for it. This is all that a twin takes from the map's tables.
    inlined: HashSet<(FileId, LineColumn)>,
}

pub(super) fn write(map: &SourceMap, demand: Demand) -> Result<Option<Written>, TwinError> {
    let own: Vec<FileId> = own_files(map)?.into_iter().map(|(id, _)| id).collect();
    let texts = texts_of(map);
    let sources = Sources::parse(&texts)?;
    let files: Vec<&File> = own.iter().map(|id| &sources.files[id.index()]).collect();

    let has = |is_it: &dyn Fn(&Node, &str) -> bool| {
        files.iter().any(|file| file.tree.descendants().any(|node| is_it(node, file.text())))
    };
    if has(&|node, _| matches!(node.kind, Kind::Break | Kind::Continue)) {
        return Err(TwinError::Unsupported("`break` or `continue`"));
    }
    // The twin's files have other names, and its columns are others.
    let tells_places = has(&|node, text| {
        node.kind == Kind::Member && node.name(text).is_some_and(|it| it.starts_with("sourceLocation"))
    });
    match demand {
        Demand::Everything | Demand::NotLazy if tells_places => return Ok(None),
        Demand::NotLazy if !has(&|node, _| node.kind == Kind::Lazy) => return Ok(None),
        _ => {}
    }

    let mut probes = Probes { files: own.clone(), narrows: true, ..Probes::default() };
    let inlined = map.functions.iter().filter(|function| function.inlining == Inlining::InPlace);
    let program = Program {
        demand,
        is_typed: Language::Tolk.writes_marks(&map.producer.compiler_version),
        inlines_probes: files.iter().any(|file| forbids_procedures(file)),
        methods: Methods::of(&sources),
        globals: declare_globals(&files, &mut probes),
        loaders: functions::loaders(&files),
        inlined: inlined.filter_map(|function| function.span).map(|span| (span.file, span.start)).collect(),
    };
    let (mut written, mut declaring_methods) = (Vec::new(), Vec::new());
    let mut imports = Imports { map, read: own[0], meanings: HashMap::new() };
    for file in files {
        let mut text = program.file(file, &mut imports, &mut probes)?;
        if demand == Demand::Everything {
            declaring_methods.push(FIRST_METHOD_ID + i64::from(file.id.0));
            text += &program.declaring_method(file, &mut probes);
        }
        written.push((file.id, text));
    }
    let targets = vec![name_of(own[0], Language::Tolk)];
    Ok(Some(Written { files: written, prelude: program.prelude(), targets, probes, declaring_methods }))
}

/// A procedure is called through c3, which the code may replace. It also takes one of the first ids, which the source
/// may have given to a method.
fn forbids_procedures(file: &File) -> bool {
    let text = file.text();
    let annotations =
        file.tree.children.iter().filter(|node| node.kind == Kind::Annotation && node.name(text) == Some("method_id"));
    let mut ids = annotations.filter_map(|annotation| annotation.child(0)?.integer(text));
    ids.any(|id| id < 1000.into()) || text.contains("setTvmRegisterC3") || text.contains("c3 POP")
}

/// The user's files with nothing changed but the names in their imports, and the one to give to the compiler.
pub(super) fn as_they_are(
    map: &SourceMap,
    sources: &Sources,
) -> Result<(BTreeMap<String, String>, Vec<String>), TwinError> {
    let own = own_files(map)?;
    let (mut imports, mut files) = (Imports { map, read: own[0].0, meanings: HashMap::new() }, BTreeMap::new());
    for file in own.iter().map(|(id, _)| &sources.files[id.index()]) {
        let mut copy = Copy::of(file.text());
        for name in file.tree.children.iter().filter(|node| node.kind == Kind::Import).filter_map(|node| node.child(0))
        {
            imports.rename(file, name, &mut copy)?;
        }
        files.insert(name_of(file.id, Language::Tolk), copy.finish());
    }
    Ok((files, vec![name_of(own[0].0, Language::Tolk)]))
}

fn declare_globals<'a>(files: &[&'a File<'a>], probes: &mut Probes) -> HashMap<&'a str, DeclaredId> {
    let mut globals = HashMap::new();
    for file in files {
        for global in file.tree.children.iter().filter(|node| node.kind == Kind::Global) {
            let (name, span) = (global.name(file.text()).unwrap_or_default(), file.span(&global.children[0].range));
            globals.insert(name, probes.declare(Declared { name: name.into(), span, role: Role::Global }));
        }
    }
    globals
}

/// Follows the compiler as it reads the files: each in turn, and each new import after all that are known.
struct Imports<'a> {
    map: &'a SourceMap,
    /// The last file that is known.
    read: FileId,
    /// What each import with an alias has meant.
    meanings: HashMap<String, FileId>,
}

impl Imports<'_> {
    /// Has an import name its file as the compiler is given that.
    fn rename(&mut self, file: &File, name: &Node, copy: &mut Copy) -> Result<(), TwinError> {
        let imported = name.text(file.text()).trim_matches('"');
        if !imported.starts_with("@stdlib/") {
            let name_in_twin = name_of(self.resolve(file.id, imported)?, Language::Tolk);
            copy.replace(name.range.clone(), &format!("\"{name_in_twin}\""));
        }
        Ok(())
    }

    fn resolve(&mut self, importer: FileId, imported: &str) -> Result<FileId, TwinError> {
        let path = format!("{}.tolk", imported.strip_suffix(".tolk").unwrap_or(imported));
        if let Some(&file) = self.meanings.get(&path) {
            return Ok(file);
        }
        let later = self.read.index() + 1..self.map.files.len();
        let next = later.map(FileId::from_index).find(|&file| !self.map[file].library);
        let file = imported_file(self.map, importer, &path, next)?;
        self.read = self.read.max(file);
        if path.starts_with('@') {
            self.meanings.insert(path, file);
        }
        Ok(file)
    }
}

impl<'a> Program<'a> {
    fn file(&self, file: &'a File<'a>, imports: &mut Imports, probes: &mut Probes) -> Result<String, TwinError> {
        let mut copy = Copy::of(file.text());
        copy.insert(0, &format!("import \"{}\"; ", prelude_name(Language::Tolk)));
        let mut functions = file.tree.functions().peekable();
        for node in &file.tree.children {
            if let Some(function) =
                functions.next_if(|it| std::ptr::eq(it.annotations.first().unwrap_or(it.node), node))
            {
                self.function(file, function, probes, &mut copy);
            } else if let (Kind::Import, Some(name)) = (node.kind, node.child(0)) {
                imports.rename(file, name, &mut copy)?;
            }
        }
        Ok(copy.finish())
    }

    fn prelude(&self) -> String {
        let signal = fift_of_instruction();
        let (value, now, since) = (Signal::Value.fift(), Signal::Now.fift(), Signal::Since.fift());
        let (import, ty) = match self.is_typed {
            true => (r#"import "@stdlib/reflection";"#, "reflect.typeUniqueIdxOf<T>()"),
            false => ("", "-1"),
        };
        // A call is less to assemble.
        let annotation = match (self.inlines_probes, self.is_typed) {
            (true, _) => "@inline",
            (false, true) => "@noinline",
            (false, false) => "",
        };
        // A continuation is called with exactly its arguments, however many entries they take.
        format!(
            r#"{import}
fun stackmark_at(probe: int): void asm "{signal}";
fun stackmark_choose<T>(first: int, test: T): T asm "TUCK 0 EQINT SUB {signal}";
@inline fun stackmark_ifNull<T>(first: int, value: T): T {{ stackmark_choose(first, value == null); return value; }}
fun stackmark_yes<T>(test: T): bool asm "DROP TRUE";
fun stackmark_no<T>(test: T): bool asm "DROP FALSE";
fun stackmark_taker<F>(): F asm "<{{ {value} }}> PUSHCONT";
{annotation} fun stackmark_take<T>(value: T) {{ stackmark_taker<(T, int) -> void>()(value, {ty}); }}
@inline fun stackmark_takeType<T>() {{ stackmark_taker<(int) -> void>()({ty}); }}
fun stackmark_now(): int asm "{now}";
fun stackmark_since(moment: int): void asm "{since}";
"#
        )
    }

    /// Only its own file is sure to see a declaration, so each has a method that hands them over.
    fn declaring_method(&self, file: &File, probes: &mut Probes) -> String {
        let (text, id) = (file.text(), FIRST_METHOD_ID + i64::from(file.id.0));
        let mut method = format!("@method_id({id}) fun stackmark_declarations{}() {{\n", file.id.0);
        for node in &file.tree.children {
            let (Some(name), Some(name_node)) = (node.name(text), node.child(0)) else { continue };
            let span = file.span(&name_node.range);
            let (declared, call) = match (node.kind, node.child(1)) {
                (Kind::Constant, _) => (
                    probes.declare(Declared { name: name.into(), span, role: Role::Constant }),
                    format!("stackmark_take({})", &text[extent(name_node, text)]),
                ),
                (Kind::Global, Some(ty)) if self.is_typed => {
                    (self.globals[name], format!("stackmark_takeType< {} >()", ty.text(text)))
                }
                _ => continue,
            };
            let (kind, handed) = (ProbeKind::Declarations, vec![declared]);
            let probe = probes.add_probe(Probe { kind, span, routine: None, step: None, handed, withheld: Vec::new() });
            let _ = writeln!(method, "{call}; stackmark_at({});", probe.0);
        }
        method + "}\n"
    }
}
