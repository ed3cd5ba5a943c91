//! Prints an assembly and its PDB as this crate reads them, in the form of `programs/Describe.cs`.

use stackmark_cil::{
    Body, Container, Handler, Metadata, MethodSignature, Opcode, Operand, Pdb, Reader, Result, Row, Table, Token, Type,
    rows,
};

macro_rules! line {
    ($out:expr, $($part:expr),+) => { $out.push([$($part.to_string()),+].join(" ")) };
}

fn join<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(",")
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02X}")).collect()
}

fn token(token: Token) -> String {
    if token.is_nil() { "nil".into() } else { token.to_string() }
}

fn method(signature: &MethodSignature) -> String {
    let MethodSignature { header, generic_count, required_count, result, parameters } = signature;
    format!("{header}/{generic_count}/{required_count}:{}({})", ty(result), join(parameters.iter().map(ty)))
}

fn ty(described: &Type) -> String {
    let mut bytes = Vec::new();
    described.write(&mut bytes);
    assert_eq!(Type::read(&mut Reader::new(&bytes, "signature")).as_ref(), Ok(described));
    let mut skipper = Reader::new(&bytes, "signature");
    assert_eq!((Type::skip(&mut skipper), skipper.position()), (Ok(()), bytes.len()));
    match described {
        Type::Primitive(primitive) => format!("{primitive:?}"),
        Type::Class(class) => format!("class{}", token(*class)),
        Type::ValueType(class) => format!("value{}", token(*class)),
        Type::Instance(generic, arguments) => format!("{}<{}>", ty(generic), join(arguments.iter().map(ty))),
        Type::TypeParameter(index) => format!("!{index}"),
        Type::MethodParameter(index) => format!("!!{index}"),
        Type::Pointer(inner) => ty(inner) + "*",
        Type::ByRef(inner) => ty(inner) + "&",
        Type::Vector(inner) => ty(inner) + "[]",
        Type::Array(inner, shape) => {
            format!("{}[{};{};{}]", ty(inner), shape.rank, join(&shape.sizes), join(&shape.lower_bounds))
        }
        Type::FunctionPointer(signature) => format!("fn{}", method(signature)),
        Type::Modified { required, modifier, inner } => {
            format!("{}({modifier}){}", if *required { "modreq" } else { "modopt" }, ty(inner))
        }
        Type::Pinned(inner) => format!("pinned({})", ty(inner)),
        Type::Canon | Type::InModule(..) => panic!("{described:?} is not ECMA-335"),
    }
}

fn all<R: Row>(metadata: &Metadata<'_>) -> Result<Vec<(Token, R)>> {
    metadata.tokens(R::TABLE).map(|token| Ok((token, metadata.get(token)?))).collect()
}

fn owned<R: Row>(metadata: &Metadata<'_>, owner: Token) -> Result<std::vec::IntoIter<R>> {
    metadata.owned(R::TABLE, owner).map(|token| metadata.get(token)).collect::<Result<Vec<_>>>().map(Vec::into_iter)
}

pub fn assembly(container: &Container<'_>) -> Result<Vec<String>> {
    let md = &container.metadata()?;
    let mut out = Vec::new();
    line!(out, "assembly", md.assembly_name()?.unwrap_or_default(), hex(&md.mvid()?));
    for &table in Table::ALL.iter().filter(|&&table| md.row_count(table) > 0) {
        line!(out, "table", table as u8, md.row_count(table));
    }
    for (_, row) in all::<rows::AssemblyRef>(md)? {
        let version = format!("{}.{}.{}.{}", row.major, row.minor, row.build, row.revision);
        line!(out, "assemblyref", md.string(row.name)?, version);
    }
    for (_, row) in all::<rows::TypeRef>(md)? {
        line!(out, "typeref", token(row.scope), md.string(row.namespace)?, md.string(row.name)?);
    }
    for (id, row) in all::<rows::TypeDef>(md)? {
        line!(
            out,
            "type",
            row.flags,
            md.string(row.namespace)?,
            md.string(row.name)?,
            token(row.extends),
            token(md.enclosing_type(id)?.unwrap_or_default()),
            owned::<rows::ClassLayout>(md, id)?.next().map_or(0, |row| row.class_size),
            join(md.owned(Table::Field, id)),
            join(md.owned(Table::MethodDef, id)),
            join(owned::<rows::InterfaceImpl>(md, id)?.map(|row| row.interface)),
            join(owned::<rows::MethodImpl>(md, id)?.map(|row| row.declaration)),
            join(owned::<rows::CustomAttribute>(md, id)?.map(|row| row.constructor))
        );
    }
    members(md, &mut out)?;
    for (id, row) in all::<rows::MethodDef>(md)? {
        let import = owned::<rows::ImplMap>(md, id)?.next().map_or(Ok(""), |row| md.string(row.import_name))?;
        let parameters =
            owned::<rows::Param>(md, id)?.map(|row| Ok(format!("{}={}", row.sequence, md.string(row.name)?)));
        let parameters = join(parameters.collect::<Result<Vec<_>>>()?);
        let (name, signature) = (md.string(row.name)?, method(&md.method_signature(row.signature)?));
        line!(out, "method", row.flags, row.impl_flags, name, md.owner(id)?, signature, import, parameters);
        if let Some(code) = container.body(row.rva)? {
            body(md, &code, &mut out)?;
        }
    }
    Ok(out)
}

fn members(md: &Metadata<'_>, out: &mut Vec<String>) -> Result<()> {
    for (id, row) in all::<rows::Field>(md)? {
        let offset = owned::<rows::FieldLayout>(md, id)?.next().map_or(-1, |row| i64::from(row.offset));
        let rva = owned::<rows::FieldRva>(md, id)?.next().map_or(0, |row| row.rva.0);
        let value = hex(owned::<rows::Constant>(md, id)?.next().map_or(Ok(&[][..]), |row| md.blob(row.value))?);
        let field_type = ty(&md.field_type(row.signature)?);
        line!(out, "field", row.flags, md.string(row.name)?, md.owner(id)?, field_type, offset, rva, value);
    }
    for (_, row) in all::<rows::Property>(md)? {
        line!(out, "property", md.string(row.name)?, method(&md.method_signature(row.signature)?));
    }
    for (_, row) in all::<rows::Event>(md)? {
        line!(out, "event", md.string(row.name)?, row.event_type);
    }
    for (_, row) in all::<rows::MemberRef>(md)? {
        let signature = match md.is_field_signature(row.signature)? {
            true => ty(&md.field_type(row.signature)?),
            false => method(&md.method_signature(row.signature)?),
        };
        line!(out, "member", row.class, md.string(row.name)?, signature);
    }
    for id in md.tokens(Table::TypeSpec) {
        line!(out, "typespec", ty(&md.type_spec(id)?));
    }
    for (_, row) in all::<rows::MethodSpec>(md)? {
        line!(out, "methodspec", row.method, join(md.instantiation(row.instantiation)?.iter().map(ty)));
    }
    for (id, row) in all::<rows::GenericParam>(md)? {
        let constraints = join(owned::<rows::GenericParamConstraint>(md, id)?.map(|row| row.constraint));
        line!(out, "generic", row.owner, row.number, md.string(row.name)?, constraints);
    }
    for (_, row) in all::<rows::ManifestResource>(md)? {
        line!(out, "resource", md.string(row.name)?, row.offset);
    }
    Ok(())
}

fn body(md: &Metadata<'_>, body: &Body<'_>, out: &mut Vec<String>) -> Result<()> {
    line!(out, "body", body.max_stack, u8::from(body.init_locals), join(md.local_types(body.locals)?.iter().map(ty)));
    for clause in &body.clauses {
        let (kind, class, filter) = match clause.kind {
            Handler::Catch(class) => ("Catch", class, -1),
            Handler::Filter(offset) => ("Filter", Token::default(), i64::from(offset.0)),
            Handler::Finally => ("Finally", Token::default(), -1),
            Handler::Fault => ("Fault", Token::default(), -1),
        };
        let (protected, handler) = (&clause.protected, &clause.handler);
        line!(
            out,
            "clause",
            kind,
            protected.start.0,
            protected.end.0,
            handler.start.0,
            handler.end.0,
            token(class),
            filter
        );
    }
    for instruction in body.instructions() {
        let instruction = instruction?;
        let operand = match instruction.operand {
            Operand::None => String::new(),
            Operand::Integer(value) => value.to_string(),
            Operand::Single(value) => (value.to_bits() as i32).to_string(),
            Operand::Double(value) => (value.to_bits() as i64).to_string(),
            Operand::Variable(index) => index.to_string(),
            Operand::Token(text) if instruction.opcode == Opcode::Ldstr => join(md.user_string(text)?),
            Operand::Token(operand) => token(operand),
            Operand::Target(target) => target.0.to_string(),
            Operand::Targets(targets) => join(targets.iter().map(|target| target.0)),
        };
        line!(out, instruction.offset.0, instruction.opcode.name(), operand);
    }
    Ok(())
}

pub fn pdb(assembly: &Metadata<'_>, pdb: &Pdb<'_>) -> Result<Vec<String>> {
    let mut out = Vec::new();
    line!(out, "pdb", hex(&pdb.id().guid) + &hex(&pdb.id().stamp.to_le_bytes()));
    for document in pdb.metadata().tokens(Table::Document) {
        line!(out, "document", pdb.document_path(document)?, hex(pdb.document_hash(document)?));
    }
    for method in assembly.tokens(Table::MethodDef) {
        line!(out, "debug", method, token(pdb.kickoff_method(method)?.unwrap_or_default()));
        for point in pdb.sequence_points(method)? {
            let source = point.source.map_or("hidden".into(), |at| {
                format!("{} {}:{}-{}:{}", at.document, at.line, at.column, at.end_line, at.end_column)
            });
            line!(out, "point", point.offset.0, source);
        }
        for scope in pdb.local_scopes(method)? {
            let names = scope.variables.iter().map(|v| format!("{}={}/{}", v.slot, v.name, u8::from(v.hidden)));
            line!(out, "scope", scope.range.start.0, scope.range.end.0, join(names));
        }
    }
    Ok(out)
}
