//! What a module cannot do, and the warnings for programs that may try.

use rustc_hash::FxHashSet;

use super::Analysis;
use crate::names;
use crate::types::{MethodInstance, Universe};

/// Types whose methods are not compiled unless the overlay replaces them. A name that ends in `*` is a prefix.
const CLOSED: [(&str, &[&str]); 8] = [
    (
        "reflection",
        &[
            "System.RuntimeType",
            "System.RuntimeType+*",
            "System.RuntimeTypeHandle",
            "System.RuntimeMethodHandle",
            "System.RuntimeFieldHandle",
            "System.ModuleHandle",
            "System.DefaultBinder",
            "System.Reflection.Assembly",
            "System.Reflection.AssemblyName",
            "System.Reflection.CustomAttribute",
            "System.Reflection.Emit.*",
            "System.Reflection.Runtime*",
            "System.Reflection.TypeNameResolver",
            "System.Runtime.Loader.*",
            "System.Diagnostics.StackTrace",
            "System.Diagnostics.StackFrame",
            "System.Linq.Expressions.Compiler.*",
            "System.Linq.Expressions.Interpreter.*",
            "Microsoft.CSharp.RuntimeBinder.*",
        ],
    ),
    ("threads", &["System.Threading.PortableThreadPool*", "System.Threading.Mutex", "System.Threading.Semaphore"]),
    ("cultures", &["System.Globalization.Icu*", "Interop+Globalization", "Stackmark.NamedCultures"]),
    (
        "files",
        &[
            "System.IO.File",
            "System.IO.FileInfo",
            "System.IO.FileStream",
            "System.IO.FileSystem*",
            "System.IO.Directory",
            "System.IO.DirectoryInfo",
            "System.IO.Strategies.*",
            "System.IO.Pipes.*",
            "Microsoft.Win32.SafeHandles.SafeFileHandle",
        ],
    ),
    ("sockets", &["System.Net.Sockets.*", "System.Net.Http.*", "System.Net.Dns", "System.Net.NetworkInformation.*"]),
    ("cryptography", &["Interop+Crypto*"]),
    (
        "processor intrinsics",
        &["System.Runtime.Intrinsics.X86.*", "System.Runtime.Intrinsics.Arm.*", "System.Runtime.Intrinsics.Wasm.*"],
    ),
    ("processes", &["System.Diagnostics.Process"]),
];

/// How many callers a warning names at each end of a long chain.
const CHAIN_END: usize = 4;

/// The feature that keeps a library method from being compiled.
pub fn missing_feature(universe: &Universe<'_>, method: MethodInstance) -> Option<&'static str> {
    let info = &universe[method];
    let name = universe.definition_name(info.owner);
    let matches =
        |pattern: &&str| pattern.strip_suffix('*').map_or(name == *pattern, |prefix| name.starts_with(prefix));
    match (name, info.name) {
        _ if info.application || name.ends_with("Exception") => None,
        ("System.Threading.Thread", "Start" | "UnsafeStart") => Some("threads"),
        ("System.Environment", "get_CurrentDirectory" | "set_CurrentDirectory") => Some("files"),
        ("System.TimeZoneInfo", "TryGetTimeZoneFromLocalMachine" | "PopulateAllSystemTimeZones") => Some("time zones"),
        ("System.ConsolePal", "GetWindowSize" | "GetCursorPosition") => Some("terminals"),
        _ => CLOSED.iter().find(|(_, patterns)| patterns.iter().any(matches)).map(|&(feature, _)| feature),
    }
}

/// Whether a method finds a culture by its name or number. The class library does so too, but only for the invariant one.
pub fn finds_culture(universe: &Universe<'_>, method: MethodInstance) -> bool {
    matches!(universe[method].name, ".ctor" | "GetCultureInfo" | "CreateSpecificCulture")
        && universe.definition_name(universe[method].owner) == "System.Globalization.CultureInfo"
}

impl Analysis<'_, '_> {
    /// What is lost for want of a PDB, and each place in the user's code that leads to something unsupported.
    pub fn warnings(&self) -> Vec<String> {
        let universe = self.universe;
        let mut warnings = Vec::from_iter(self.boundary.warning.clone());
        for (_, assembly) in universe.assemblies().filter(|(_, it)| it.application && !it.package && it.pdb.is_none()) {
            let file = assembly.path.file_name().unwrap_or_default().display();
            warnings.push(format!("{file} has no PDB: its methods keep their names, but have no lines or variables"));
        }
        warnings.extend(self.endless.iter().map(|method| {
            format!(
                "endless generic instantiation: each instance of {method} needs one with larger type arguments. \
                 The first few are compiled, and the next throws PlatformNotSupportedException"
            )
        }));
        let mut reported = FxHashSet::default();
        for (id, feature) in &self.unsupported {
            let mut chain: Vec<_> = self.chain(Some(*id)).filter_map(|id| self.source(id)).collect();
            let is_application = |&method: &MethodInstance| universe[method].application;
            let is_own =
                |method: &MethodInstance| is_application(method) && !universe[universe[*method].def.assembly].package;
            let entry = chain.iter().position(is_own).map(|own| universe[chain[own.saturating_sub(1)]].def);
            if !reported.insert((entry, feature)) {
                continue;
            }
            chain.truncate(chain.iter().rposition(is_own).map_or(chain.len(), |outermost| outermost + 1));
            let name = |&method| names::of_method(universe, method);
            let mut names: Vec<_> = chain.iter().map(name).collect();
            let kept = chain.iter().position(is_application).map_or(names.len(), |own| own + 1).max(CHAIN_END);
            if names.len() > kept + CHAIN_END {
                names.splice(kept..names.len() - CHAIN_END + 1, ["...".into()]);
            }
            let chain = names.join("\n    from ");
            warnings.push(format!(
                "not supported: {feature}. This throws PlatformNotSupportedException if it runs:\n    {chain}"
            ));
        }
        warnings
    }
}
