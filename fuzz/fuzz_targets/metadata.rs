//! A PE or Webcil file: its types, signatures and IL.
#![no_main]

use stackmark_cil::{Container, Namer, Result, Table, Token, rows};

fn method(container: &Container<'_>, token: Token) -> Result<()> {
    let metadata = container.metadata()?;
    let row = metadata.get::<rows::MethodDef>(token)?;
    _ = (metadata.string(row.name), metadata.parameter_name(token, 0));
    _ = metadata.owner(token).and_then(|owner| metadata.type_name(owner, &[]));
    _ = metadata.method_signature(row.signature).and_then(|it| Namer::new(&metadata).names(&it.parameters));
    let Some(body) = container.body(row.rva)? else { return Ok(()) };
    _ = metadata.local_types(body.locals).and_then(|types| Namer::new(&metadata).names(&types));
    body.instructions().try_for_each(|instruction| instruction.map(drop))
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(container) = Container::parse(bytes) else { return };
    let Ok(metadata) = container.metadata() else { return };
    _ = (metadata.assembly_name(), metadata.mvid());
    metadata.tokens(Table::MethodDef).for_each(|token| _ = method(&container, token));
    for token in metadata.tokens(Table::TypeSpec) {
        _ = metadata.type_spec(token).and_then(|ty| Namer::new(&metadata).name(&ty));
    }
    for token in metadata.tokens(Table::Field) {
        _ = metadata.get::<rows::Field>(token).and_then(|field| metadata.field_type(field.signature));
    }
});
