//! The [twin](stackmark_map::twin) of a map's sources, built by the official compiler.
//!
//! Its text is that of the sources with probes put in, and no line moves. It shares the parsers with the producers of
//! maps, and nothing of how they tie source to code. `docs/internals/twins.md` shows what each construct becomes.

mod copy;
mod func;
mod symbols;
mod tolk;

use std::fmt::Display;
use std::path::Path;
use std::sync::Arc;

use stackmark_map::twin::{DeclaredId, Demand, Probes, Role};
use stackmark_map::{FileId, Generated, MarkKind, SourceMap, Type, TypeKind, file_name};
use stackmark_tvm_asm::assemble;
use tycho_types::cell::Cell;

pub use self::symbols::TolkSymbols;
use crate::compiler::{self, Language, Options, Output, Source, Texts, compile_texts};
use crate::producers::{self, tolk_marks};
use crate::syntax::fift::Script;

/// The ids of the methods that hand over constants start here. Those that are computed from names are higher.
const FIRST_METHOD_ID: i64 = 0xf100;

/// Tolk gives the tags from here on to the program's own types, in the order in which its code first needs them.
const FIRST_OWN_TAG: i64 = 128;

/// A twin that is ready to run.
#[derive(Clone, Debug)]
pub struct Twin {
    /// Its code.
    pub code: Cell,
    /// What its probes stand for.
    pub probes: Arc<Probes>,
    /// The ids of the methods that pass the probes of declarations.
    pub declaring_methods: Vec<i64>,
}

/// Why sources have no twin.
#[derive(Debug, thiserror::Error)]
pub enum TwinError {
    /// The map is of another language.
    #[error("the map is not of Tolk or FunC")]
    Language,
    /// It does not tell statements apart, as one that another compiler wrote does not.
    #[error("the map has no statements")]
    NoStatements,
    /// The map lacks a file, or its text.
    #[error("the map does not have the text of {0}")]
    NoText(String),
    /// The sources have something that a twin cannot do as they do.
    #[error("the sources use {0}")]
    Unsupported(&'static str),
    /// They cannot be parsed, or the compiler's types cannot.
    #[error(transparent)]
    Unreadable(#[from] producers::Error),
    /// The compiler cannot be run.
    #[error(transparent)]
    Compiler(#[from] compiler::Error),
    /// It does not take the twin.
    #[error("the compiler refuses the twin: {0}")]
    Refused(String),
}

/// A twin's source.
struct Written {
    /// The text of each file of the map that is part of it.
    files: Vec<(FileId, String)>,
    /// The probes' own functions.
    prelude: String,
    targets: Vec<String>,
    probes: Probes,
    declaring_methods: Vec<i64>,
}

/// Builds a twin from the texts that `map` holds. There is none if it would be the same as that of another demand.
///
/// The compiler has the version that the map names, and is looked for as for a main file at `near`. The folder of
/// [`Options::compiler`] goes first if it has that version.
pub fn build_twin(map: &SourceMap, demand: Demand, near: &Path, options: &Options) -> Result<Option<Twin>, TwinError> {
    let language = Language::with_id(&map.producer.language).ok_or(TwinError::Language)?;
    if map.statements.is_empty() && map.marks.iter().any(|mark| mark.kind == MarkKind::Statement) {
        return Err(TwinError::NoStatements);
    }
    let written = match language {
        Language::Tolk => tolk::write(map, demand)?,
        Language::Func => func::write(map, demand)?,
    };
    let Some(Written { files, prelude, targets, mut probes, declaring_methods }) = written else { return Ok(None) };

    let version = map.producer.compiler_version.clone();
    let mut texts =
        Texts { language, version, title: title(map, demand), files: Default::default(), targets, with_marks: false };
    texts.files.insert(prelude_name(language), prelude);
    for (file, text) in files {
        texts.files.insert(name_of(file, language), text + &wrappers_of(map, file));
    }
    let (output, code) = compile(&mut texts, near, options)?;
    let Some(code) = code else { return Err(TwinError::Refused(reason(&output.message, map, language))) };

    if let Some(symbol_types) = output.symbol_types_json.filter(|_| language.writes_marks(&texts.version)) {
        probes.types = tolk_marks::types_in(symbol_types.get())?;
        probes.tags = FIRST_OWN_TAG..FIRST_OWN_TAG + own_tags(&probes.types).max(own_tags(&map.types));
    }
    probes.globals = globals(&probes, &Script::read(&output.fift_code));
    Ok(Some(Twin { code, probes: Arc::new(probes), declaring_methods }))
}

/// FunC cuts what it gives to Fift at 128 KiB, and a twin is often longer. So its Fift is stopped at the first function,
/// and our assembler takes over. Only if that cannot does the official one get the whole.
fn compile(texts: &mut Texts, near: &Path, options: &Options) -> Result<(Output, Option<Cell>), compiler::Error> {
    const STOP: &str = r#"<b b> boc>B "res" B>file B{} "boc" B>file B{} "hex" B>file bye"#;
    if texts.language == Language::Func {
        let first = "stackmark-first.fc".to_owned();
        let text = format!(
            "() stackmark_stop() impure asm \"\"\"{STOP}\"\"\";\n() stackmark_first() impure {{ stackmark_stop(); }}\n"
        );
        texts.files.insert(first.clone(), text);
        texts.targets.insert(0, first.clone());
        let output = compile_texts(texts, near, options)?;
        if output.code_boc64.is_none() {
            return Ok((output, None));
        } else if let Ok(assembly) = assemble(&output.fift_code.replacen(STOP, "", 1)) {
            return Ok((output, Some(assembly.root)));
        }
        texts.files.remove(&first);
        texts.targets.remove(0);
    }
    let output = compile_texts(texts, near, options)?;
    let code = output.code();
    Ok((output, code))
}

/// What the compiler knows a file as. No path of the map's reaches it.
fn name_of(file: FileId, language: Language) -> String {
    format!("stackmark-{}.{}", file.0, if language == Language::Func { "fc" } else { "tolk" })
}

fn prelude_name(language: Language) -> String {
    format!("stackmark-probes.{}", if language == Language::Func { "fc" } else { "tolk" })
}

/// The files that users have written, with their texts.
fn own_files(map: &SourceMap) -> Result<Vec<(FileId, &str)>, TwinError> {
    let own = (0..).map(FileId).zip(&map.files).filter(|(_, file)| !file.library && file.generated.is_none());
    let files =
        own.map(|(id, file)| Ok((id, file.text.as_deref().ok_or_else(|| TwinError::NoText(file.path.clone()))?)));
    let files: Vec<_> = files.collect::<Result<_, TwinError>>()?;
    if files.is_empty() { Err(TwinError::NoText("its sources".into())) } else { Ok(files) }
}

/// What was added to a file so that one of its functions can be called.
fn wrappers_of(map: &SourceMap, file: FileId) -> String {
    let namesake = |path: &str| map.files.iter().position(|it| !it.library && file_name(&it.path) == file_name(path));
    let wrappers = map.files.iter().filter(|it| it.generated == Some(Generated::Wrapper));
    let own = wrappers.filter(|wrapper| namesake(&wrapper.path) == Some(file.index()));
    own.flat_map(|wrapper| ["\n", wrapper.text.as_deref().unwrap_or_default()]).collect()
}

/// Every file of a map by its index, as the parser takes them. One without a text is empty.
fn texts_of(map: &SourceMap) -> Vec<Source> {
    map.files.iter().map(|file| Source::new(file.path.clone(), file.text.clone().unwrap_or_default())).collect()
}

/// What a title calls the program.
fn main_of(map: &SourceMap) -> impl Display {
    map.main_file().map_or("the program", |file| &map[file].path).escape_debug()
}

fn title(map: &SourceMap, demand: Demand) -> String {
    let main = main_of(map);
    match demand {
        Demand::Everything => format!("a twin of {main}"),
        Demand::NotLazy => format!("a twin of {main} without lazy variables"),
        Demand::Nothing => format!("a twin of {main} without variables"),
    }
}

/// The compiler's first error, with the map's name for the file.
fn reason(message: &str, map: &SourceMap, language: Language) -> String {
    let first = message.lines().find(|line| line.contains("error: ") || line.contains("fatal: "));
    let mut reason = first.or(message.lines().next()).unwrap_or_default().to_owned();
    for (id, file) in (0..).map(FileId).zip(&map.files) {
        reason = reason.replace(&name_of(id, language), &file.path);
    }
    reason
}

/// How many tags from [`FIRST_OWN_TAG`] on are in use.
fn own_tags(types: &[Type]) -> i64 {
    let variants =
        types.iter().flat_map(|ty| if let TypeKind::Union { variants, .. } = &ty.kind { &variants[..] } else { &[] });
    variants.map(|variant| variant.tag.saturating_sub(FIRST_OWN_TAG - 1)).max().unwrap_or(0).clamp(0, 1 << 16)
}

/// Fift numbers globals from 1, in the order of their declarations.
fn globals(probes: &Probes, script: &Script) -> Vec<(DeclaredId, u32)> {
    let mut globals = Vec::new();
    for (in_fift, index) in script.globals.iter().zip(1..) {
        let is_it =
            |name: &str| [Some(*in_fift), in_fift.strip_prefix('$')].contains(&Some(&name.replace([' ', '\t'], "`")));
        let declared = probes.declared.iter().position(|it| it.role == Role::Global && is_it(&it.name));
        globals.extend(declared.map(|declared| (DeclaredId(declared), index)));
    }
    globals
}

/// Where an import leads that is relative to the file at `importer`, without `.` and as few `..` as can be.
fn imported_path(importer: &str, imported: &str) -> String {
    let mut parts: Vec<&str> = importer.split('/').collect();
    parts.pop();
    for part in imported.split('/') {
        match (part, parts.last()) {
            ("" | ".", _) => {}
            ("..", Some(&last)) if last != ".." => _ = parts.pop(),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}

/// The file that an import means. A map has neither aliases nor the project's own place, so a path that does not lead
/// to a file stands for the one that shares most of its end. Of equals, that is `expected` if it is among them.
fn imported_file(
    map: &SourceMap,
    importer: FileId,
    imported: &str,
    expected: Option<FileId>,
) -> Result<FileId, TwinError> {
    let own = || (0..).map(FileId).zip(&map.files).filter(|(_, file)| !file.library);
    let path = imported_path(&map[importer].path, imported);
    if let Some((id, _)) = own().find(|(_, file)| file.path == path) {
        return Ok(id);
    }
    let shared = |path: &str| path.rsplit('/').zip(imported.rsplit('/')).take_while(|(a, b)| a == b).count();
    let best = own().max_by_key(|&(id, file)| (shared(&file.path), Some(id) == expected));
    best.filter(|(_, file)| shared(&file.path) > 0).map(|(id, _)| id).ok_or_else(|| TwinError::NoText(imported.into()))
}
