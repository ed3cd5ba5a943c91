//! The runs of `js/compile.cjs` that one build takes.

use std::collections::BTreeMap;
use std::path::{self, Path, PathBuf};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use stackmark_cache::Key;
use stackmark_tvm_asm::read_boc;

use super::diagnostic::{Reported, fift_error, printed_diagnostics};
use super::package::Package;
use super::{Compiled, DebugInfo, Diagnostic, Error, Excerpt, Language, Options, Severity, Source, node, scratch};
use crate::asm_bodies;
use crate::build::assemble_as;
use crate::cache::{Digest, Input};
use crate::producers::older_tolk::marked_sources;

/// A compilation that is ready to run.
pub(super) struct Request<'a> {
    package: &'a Package,
    options: &'a Options,
    /// Why FunC has no debug build, if that is known beforehand.
    no_debug_compiler: Option<String>,
    /// What the script reads.
    pub json: Value,
}

#[derive(Deserialize)]
struct Reply {
    result: Box<RawValue>,
    debug: Option<DebugBuild>,
    sources: Vec<ReadSource>,
}

/// FunC's second build, if the package has a debug compiler.
#[derive(Deserialize)]
struct DebugBuild {
    fift: Option<String>,
    locations: Option<Box<RawValue>>,
    failure: Option<String>,
}

#[derive(Deserialize)]
struct ReadSource {
    name: String,
    text: String,
    digest: Option<Digest>,
    #[serde(default)]
    lossy: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Status {
    status: String,
    #[serde(default)]
    message: String,
    #[serde(default)]
    errors: Vec<Reported>,
    fift_code: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Success {
    fift_code: String,
    #[serde(alias = "codeBoc")]
    code_boc64: String,
    #[serde(default, alias = "warnings")]
    stderr: String,
}

impl<'a> Request<'a> {
    pub fn new(package: &'a Package, entry: &Path, preceding: &[PathBuf], options: &'a Options) -> Result<Self, Error> {
        let mut request = Self::without_debug_build(package, entry, preceding, options)?;
        if package.language == Language::Func {
            match package.debug_compiler(options) {
                Ok(found) => request.json["debugCompiler"] = spell(&found.folder, options)?.into(),
                Err(error) => request.no_debug_compiler = Some(one_line(&error)),
            }
        }
        Ok(request)
    }

    pub fn without_debug_build(
        package: &'a Package,
        entry: &Path,
        preceding: &[PathBuf],
        options: &'a Options,
    ) -> Result<Self, Error> {
        let spell = |path: &Path| spell(path, options);
        let mappings = options.path_mappings.iter().map(|mapping| Ok((&mapping.alias, spell(&mapping.folder)?)));
        let appendices = options.appendices.iter().map(|(file, text)| Ok((spell(file)?, text)));
        let request = json!({
            "language": package.language,
            "version": package.version,
            "hasMarks": package.language.writes_marks(&package.version),
            "preceding": preceding.iter().map(|target| spell(target)).collect::<Result<Vec<_>, _>>()?,
            "appendices": appendices.collect::<Result<Vec<_>, Error>>()?,
            "experimentalOptions": options.experimental_options,
            "package": spell(&package.folder)?,
            "isTact": package.is_tact,
            "debugCompiler": null,
            "entry": spell(entry)?,
            "pathMappings": mappings.collect::<Result<BTreeMap<_, _>, Error>>()?,
            "optimizationLevel": options.optimization_level,
            "withMarkTable": false,
            "confinedTo": options.is_confined.then(|| spell(&options.absolute_folder())).transpose()?,
        });
        Ok(Self { package, options, no_debug_compiler: None, json: request })
    }

    /// Compiles, and also returns the files on disk that the result depends on.
    pub fn run(&self) -> Result<(Compiled, Vec<Input>), Error> {
        let (mut compiled, inputs) = self.compile(&self.json)?;
        let code = read_boc(&compiled.boc).map_err(|error| self.crashed(error))?;
        if assemble_as(&compiled.fift, &code).is_ok() {
            return Ok((compiled, inputs));
        }
        compiled.official_bodies = asm_bodies::assemble_officially(&compiled, |script| self.run_fift(script))?;
        if compiled.marks().is_none() || assemble_as(&compiled.fift_to_assemble(), &code).is_ok() {
            return Ok((compiled, inputs));
        }
        // Only the official table can place the marks now.
        let mut request = self.json.clone();
        request["withMarkTable"] = true.into();
        self.compile(&request)
    }

    /// Runs the compiler once, and gives its reply as it is.
    pub fn result<T: DeserializeOwned>(&self) -> Result<T, Error> {
        serde_json::from_str(self.ask_node(&self.json)?.result.get()).map_err(|error| self.crashed(error))
    }

    /// Runs `script` in the package's Fift, after Asm.fif, and gives the message that it aborts with.
    ///
    /// The only way into Fift that all the packages have is an `asm` body, and the only way out an error.
    fn run_fift(&self, script: &str) -> Result<String, Error> {
        // As bytes, the script is safe from the compiler's lexer and optimizer. Fift's files are in its own memory.
        // It starts by ending the program that the body is in.
        let bytes = hex::encode(format!("}}> }}END>c drop\n{script}"));
        let body = format!(r#""""B{{{bytes}}} "/script.fif" B>file "/script.fif" include""""#);
        let (name, source) = match self.package.language {
            Language::Func => ("fift.fc", format!("() fift() impure asm {body};\n() main() {{ fift(); }}\n")),
            Language::Tolk => ("fift.tolk", format!("fun fift(): void asm {body};\nfun main() {{ fift(); }}\n")),
        };
        let folder = scratch::folder_with(&[(name, &source)])?;
        let entry = folder.path().join(name);

        let mut request = self.json.clone();
        (request["entry"], request["preceding"]) = (spell(&entry, self.options)?.into(), json!([]));
        if self.options.is_confined {
            request["confinedTo"] = spell(folder.path(), self.options)?.into();
        }
        let reply = self.ask_node(&request)?;
        let status: Status = serde_json::from_str(reply.result.get()).map_err(|error| self.crashed(error))?;
        Ok(status.message)
    }

    fn compile(&self, request: &Value) -> Result<(Compiled, Vec<Input>), Error> {
        let reply = self.ask_node(request)?;
        let (mut sources, mut inputs, mut warnings) = (Vec::new(), Vec::new(), Vec::new());
        for ReadSource { name, text, digest, lossy } in reply.sources {
            inputs.extend(digest.map(|digest| Input { path: name.clone(), digest }));
            let source = Source::new(name, text);
            warnings.extend(lossy.then(|| not_utf8(&source)));
            sources.push(source);
        }

        let status: Status = serde_json::from_str(reply.result.get()).map_err(|error| self.crashed(error))?;
        if status.status != "ok" {
            return Err(self.failure(status, &sources));
        }
        let success: Success = serde_json::from_str(reply.result.get()).map_err(|error| self.crashed(error))?;
        warnings.extend(printed_diagnostics(&success.stderr, &sources));
        let boc = BASE64_STANDARD.decode(success.code_boc64).map_err(|error| self.crashed(error))?;
        let Package { language, version, .. } = self.package;
        let needs_markers = *language == Language::Tolk && !language.writes_marks(version);
        let debug = match reply.debug {
            Some(DebugBuild { fift: Some(fift), locations: Some(locations), .. }) => {
                DebugInfo::DebugBuild { fift, locations }
            }
            Some(DebugBuild { failure: Some(failure), .. }) => {
                DebugInfo::Missing(format!("FunC's debug compiler fails on this program ({failure})"))
            }
            _ if let Some(why) = &self.no_debug_compiler => {
                DebugInfo::Missing(format!("FunC's debug compiler is not available ({why})"))
            }
            _ if needs_markers => DebugInfo::Missing("the sources cannot be marked".to_owned()),
            _ => DebugInfo::Marks(serde_json::from_str(reply.result.get()).map_err(|error| self.crashed(error))?),
        };
        let mut compiled = Compiled {
            language: *language,
            version: version.clone(),
            fift: success.fift_code,
            official_bodies: Vec::new(),
            hash: read_boc(&boc).map_err(|error| self.crashed(error))?.repr_hash().0,
            boc,
            debug,
            warnings,
            sources,
            folder: PathBuf::new(),
        };
        // Sources that we cannot parse are reported when they are mapped.
        if needs_markers && let Ok(texts) = marked_sources(&compiled) {
            compiled.debug = self.compile_marked(texts)?;
        }
        Ok((compiled, inputs))
    }

    /// Compiles again, with `texts` in place of the sources of those names.
    fn compile_marked(&self, texts: BTreeMap<String, String>) -> Result<DebugInfo, Error> {
        let mut request = self.json.clone();
        request["replacements"] = json!(texts);
        let failure = match self.ask_node(&request) {
            Ok(reply) => match serde_json::from_str(reply.result.get()).map_err(|error| self.crashed(error))? {
                Status { fift_code: Some(fift), .. } => return Ok(DebugInfo::Marked { fift, copy: digest_of(&texts) }),
                Status { message, .. } => message,
            },
            Err(Error::Crashed { reason, .. }) => reason,
            Err(error) => return Err(error),
        };
        let reason = failure.lines().find_map(|line| line.split_once("error: ")).map(|(_, reason)| reason);
        let reason = reason.or(failure.lines().next()).unwrap_or_default();
        Ok(DebugInfo::Missing(format!("the compiler fails on our marked copy of this program ({reason})")))
    }

    fn ask_node(&self, request: &Value) -> Result<Reply, Error> {
        let reply =
            node::ask("compile.cjs", &request.to_string(), &self.options.folder).map_err(|failure| match failure {
                node::Failure::NotStarted(error) => error,
                node::Failure::Crashed(reason) => self.crashed(reason),
            })?;
        serde_json::from_slice(&reply).map_err(|error| self.crashed(error))
    }

    fn failure(&self, status: Status, sources: &[Source]) -> Error {
        let message = status.message.trim();
        // Older compilers put words such as these before the place.
        let printed = message.split_once(" compilation error: ").map_or(message, |(_, placed)| placed);
        let printed = printed_diagnostics(printed, sources);
        let errors_first = |mut diagnostics: Vec<Diagnostic>| {
            diagnostics.sort_by_key(|diagnostic| diagnostic.severity == Severity::Warning);
            Error::Compile(diagnostics)
        };
        if !status.errors.is_empty() {
            errors_first(status.errors.into_iter().map(|error| error.place(sources)).collect())
        } else if status.fift_code.is_some() || message.starts_with("main.fif:") {
            Error::Compile(vec![fift_error(message, status.fift_code.as_deref().unwrap_or_default(), sources)])
        } else if printed.iter().any(|diagnostic| diagnostic.severity == Severity::Error) {
            errors_first(printed)
        } else if message.starts_with("Assertion failed") {
            self.crashed(message)
        } else {
            // Up to Tolk 1.2, the warnings come before a reason that has no place.
            let message = message.rsplit_once("fatal: ").map_or(message, |(_, reason)| reason);
            // The script's own reason already names the entry file.
            let unread = message.strip_prefix("Failed to read ").and_then(|rest| rest.split_once(": "));
            Error::Refused(unread.map_or(message, |(_, reason)| reason).to_owned())
        }
    }

    fn crashed(&self, reason: impl ToString) -> Error {
        Error::Crashed {
            language: self.package.language,
            package: self.package.folder.clone(),
            reason: reason.to_string(),
        }
    }
}

/// Whether a cached build has the markers of a Stackmark that writes the marked copy otherwise.
pub(super) fn is_of_another_copy(compiled: &Compiled) -> bool {
    let DebugInfo::Marked { copy, .. } = &compiled.debug else { return false };
    !marked_sources(compiled).is_ok_and(|texts| digest_of(&texts) == *copy)
}

fn digest_of(texts: &BTreeMap<String, String>) -> [u8; 32] {
    texts.values().map(String::as_bytes).fold(Key::default(), Key::with).digest()
}

/// A path as the compiler is given it: as the user wrote it, because `reflect.sourceLocation()` puts it in the code.
fn spell(path: &Path, options: &Options) -> Result<String, Error> {
    let text = path.to_str().ok_or_else(|| Error::PathNotUnicode(path.to_owned()))?;
    // The compiler would take the files beside `@work/main.tolk` to be behind a path mapping.
    if text.trim_start_matches("./").starts_with('@') {
        let absolute = options.absolute(path);
        if absolute.is_absolute() {
            return spell(&absolute, options);
        }
    }
    Ok(text.replace(path::MAIN_SEPARATOR, "/"))
}

fn one_line(error: &Error) -> String {
    error.to_string().lines().take(2).collect::<Vec<_>>().join(" ")
}

fn not_utf8(source: &Source) -> Diagnostic {
    let first = source.text.find(char::REPLACEMENT_CHARACTER);
    Diagnostic {
        severity: Severity::Warning,
        message: "the file is not valid UTF-8; the compiler reads U+FFFD for its bad bytes".to_owned(),
        excerpt: first.map(|at| Excerpt::new(source, at..at + 1)),
    }
}
