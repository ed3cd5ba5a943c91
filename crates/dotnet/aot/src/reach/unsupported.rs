//! What a module cannot do.

use crate::types::{MethodInstance, Universe};
use crate::{Result, names};

/// Types whose methods are not compiled unless the overlay replaces them. A name that ends in `*` is a prefix.
const CLOSED: [(&str, &[&str]); 9] = [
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
            "Stackmark.ReflectedMembers",
        ],
    ),
    ("JsonSerializer without a JsonSerializerContext", &["Stackmark.ReflectedJson"]),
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

/// The feature that keeps a library method from being compiled.
pub fn missing_feature(universe: &Universe<'_>, method: MethodInstance) -> Option<&'static str> {
    let info = &universe[method];
    let name = universe.definition_name(info.owner);
    let matches =
        |pattern: &&str| pattern.strip_suffix('*').map_or(name == *pattern, |prefix| name.starts_with(prefix));
    match (name, info.name) {
        _ if info.application || name.ends_with("Exception") => None,
        // It only asks for the size of the largest hash.
        ("Interop+Crypto", ".cctor") => None,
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

/// Whether a method is one of the lambdas by which a generated `JsonSerializerContext` finds a property's attributes.
/// Serializing never calls them, so they are no reason for a warning.
pub fn reflects_for_json(universe: &Universe<'_>, method: MethodInstance) -> Result<bool> {
    let info = &universe[method];
    if !info.application
        || !info.name.starts_with('<')
        || universe.definition_name(universe.signature(method)?.result) != "System.Reflection.ICustomAttributeProvider"
    {
        return Ok(false);
    }
    let Some(context) = names::enclosing_type(universe, info.owner)? else { return Ok(false) };
    let mut classes = universe.lineage(context)?;
    Ok(classes.any(|ty| universe.definition_name(ty) == "System.Text.Json.Serialization.JsonSerializerContext"))
}
