//! Reading the attributes of exports and imports (ECMA-335 II.23.3).

use stackmark_cil::{Reader, Table, Token, element, rows};
use stackmark_codegen::ir::ImportName;

use crate::types::{Assembly, Context, Def, TypeId, Universe};
use crate::{Error, Result};

const INTEROP: &str = "System.Runtime.InteropServices.JavaScript";

/// In place of a string's length.
const NULL_STRING: u8 = 0xFF;

/// How nullable reference types are annotated.
const NEVER_NULL: u8 = 1;

fn string<'a>(reader: &mut Reader<'a>) -> Result<Option<&'a str>> {
    if reader.peek()? == NULL_STRING {
        return Ok(reader.u8().map(|_| None)?);
    }
    let length = reader.count()?;
    Ok(Some(str::from_utf8(reader.bytes(length)?).map_err(|_| reader.malformed("a name is not UTF-8"))?))
}

pub(super) fn is_import(assembly: &Assembly<'_>, method: Token) -> Result<bool> {
    Ok(assembly.attribute(method, "JSImportAttribute")?.is_some()
        || assembly.attribute(method, "WasmImportLinkageAttribute")?.is_some())
}

/// The `EntryPoint` of `[UnmanagedCallersOnly]`. A method without one is only a callback.
pub(super) fn entry_point<'a>(assembly: &Assembly<'a>, method: Token) -> Result<Option<&'a str>> {
    let Some(value) = assembly.attribute(method, "UnmanagedCallersOnlyAttribute")? else { return Ok(None) };
    let mut reader = Reader::new(value, "attribute");
    for _ in 0..reader.u16()? {
        let [_field_or_property, ty] = reader.array()?;
        if ty != element::VECTOR {
            string(&mut reader)?;
            return string(&mut reader);
        }
        // The only other field is `CallConvs`, an array of types by name.
        reader.u8()?;
        string(&mut reader)?;
        for _ in 0..reader.u32()? as i32 {
            string(&mut reader)?;
        }
    }
    Ok(None)
}

/// The function's name and the module's in `[JSImport]`.
pub(super) fn script_name<'a>(assembly: &Assembly<'a>, method: Token) -> Result<Option<(&'a str, Option<&'a str>)>> {
    let Some(value) = assembly.attribute(method, "JSImportAttribute")? else { return Ok(None) };
    let mut reader = Reader::new(value, "attribute");
    let name = string(&mut reader)?.unwrap_or_default();
    // The count of named arguments takes the last two bytes.
    let module = if reader.rest().len() > 2 { string(&mut reader)? } else { None };
    Ok(Some((name, module)))
}

/// What `[DllImport]` says.
pub fn native_name(assembly: &Assembly<'_>, method: Token) -> Result<Option<ImportName>> {
    let metadata = &assembly.metadata;
    let Some(row) = metadata.owned(Table::ImplMap, method).next() else { return Ok(None) };
    let row = metadata.get::<rows::ImplMap>(row)?;
    let module = metadata.string(metadata.get::<rows::ModuleRef>(row.import_scope)?.name)?;
    Ok(Some(ImportName { module: module.into(), name: metadata.string(row.import_name)?.into() }))
}

/// The classes of a row's attributes. One whose assembly is missing is of no interest here.
fn classes(universe: &Universe<'_>, owner: Def) -> Result<Vec<TypeId>> {
    let metadata = &universe[owner.assembly].metadata;
    let mut classes = Vec::new();
    for token in metadata.owned(Table::CustomAttribute, owner.token) {
        let constructor = metadata.get::<rows::CustomAttribute>(token)?.constructor;
        if constructor.is(Table::MemberRef) {
            let class = metadata.get::<rows::MemberRef>(constructor)?.class;
            classes.extend(universe.type_of(Context::open(owner.assembly), class).ok());
        }
    }
    Ok(classes)
}

/// `JSException`, which is beside the method's `[JSImport]`.
pub(super) fn exception_type(universe: &Universe<'_>, method: Def) -> Result<TypeId> {
    let is_import = |&class: &TypeId| universe.definition_name(class) == format!("{INTEROP}.JSImportAttribute");
    let attribute = classes(universe, method)?.into_iter().find(is_import).and_then(|class| universe[class].def());
    let attribute = attribute.ok_or_else(|| Error::Missing(format!("[JSImport] is not that of {INTEROP}")))?;
    universe.named(attribute.assembly, &format!("{INTEROP}.JSException"), &[])
}

/// Whether a parameter or a result has `[JSMarshalAs<JSType.Number>]`.
pub(super) fn is_marshalled_as_number(universe: &Universe<'_>, parameter: Def) -> Result<bool> {
    let is_number = |&ty: &TypeId| universe.definition_name(ty) == format!("{INTEROP}.JSType+Number");
    Ok(classes(universe, parameter)?.iter().any(|&class| universe[class].arguments().iter().any(is_number)))
}

/// Whether the source allows null for a reference, or says nothing. Roslyn notes what is most common in a method or a
/// type there, and only the exceptions on parameters.
pub(super) fn allows_null(assembly: &Assembly<'_>, method: Token, parameter: Option<Token>) -> Result<bool> {
    if let Some(parameter) = parameter
        && let Some(value) = assembly.attribute(parameter, "NullableAttribute")?
    {
        // It has one byte, or an array of them that starts with that of the type itself.
        let (&[flag, _, _] | &[_, _, _, _, flag, ..]) = value else { return Ok(true) };
        return Ok(flag != NEVER_NULL);
    }
    for owner in [method].into_iter().chain(types_around(assembly, method)?) {
        if let Some(&[flag, ..]) = assembly.attribute(owner, "NullableContextAttribute")? {
            return Ok(flag != NEVER_NULL);
        }
    }
    Ok(true)
}

/// A method's type, and each type around that.
pub(super) fn types_around(assembly: &Assembly<'_>, method: Token) -> Result<Vec<Token>> {
    let mut types = Vec::new();
    let mut next = Some(assembly.metadata.owner(method)?);
    // Damaged metadata may nest a type in itself.
    while let Some(ty) = next.filter(|ty| !types.contains(ty)) {
        types.push(ty);
        next = assembly.metadata.enclosing_type(ty)?;
    }
    Ok(types)
}
