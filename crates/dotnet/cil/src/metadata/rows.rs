//! The rows of every table of ECMA-335 II.22 and of the portable PDB format, with the standards' column names.

use super::schema::{BlobIndex, Cell, Column, GuidIndex, MAX_COLUMNS, Row, StringIndex, tables};
use super::token::{self, Token};
use crate::{Result, Rva};

tables! {
    /// The module itself.
    Module = 0x00 { generation: U16, name: Text, mvid: Guid, enc_id: Guid, enc_base_id: Guid }
    /// A type defined elsewhere.
    TypeRef = 0x01 { scope: Coded(RESOLUTION_SCOPE), name: Text, namespace: Text }
    /// A type defined here.
    TypeDef = 0x02 {
        flags: U32, name: Text, namespace: Text, extends: Coded(TYPE_DEF_OR_REF),
        field_list: Row(Field), method_list: Row(MethodDef),
    }
    /// A field defined here.
    Field = 0x04 { flags: U16, name: Text, signature: Blob }
    /// A method defined here.
    MethodDef = 0x06 { rva: Address, impl_flags: U16, flags: U16, name: Text, signature: Blob, param_list: Row(Param) }
    /// A parameter's name. Sequence 0 is the return value.
    Param = 0x08 { flags: U16, sequence: U16, name: Text }
    /// An interface that a type implements.
    InterfaceImpl = 0x09 { class: Row(TypeDef), interface: Coded(TYPE_DEF_OR_REF) }
    /// A method or field, named through its owner.
    MemberRef = 0x0A { class: Coded(MEMBER_REF_PARENT), name: Text, signature: Blob }
    /// A compile-time value. The low byte of `element_type` is its type.
    Constant = 0x0B { element_type: U16, parent: Coded(HAS_CONSTANT), value: Blob }
    /// An attribute on anything.
    CustomAttribute = 0x0C { parent: Coded(HAS_CUSTOM_ATTRIBUTE), constructor: Coded(CUSTOM_ATTRIBUTE_TYPE), value: Blob }
    /// How a field or parameter is marshalled.
    FieldMarshal = 0x0D { parent: Coded(HAS_FIELD_MARSHAL), native_type: Blob }
    /// A declared permission set.
    DeclSecurity = 0x0E { action: U16, parent: Coded(HAS_DECL_SECURITY), permission_set: Blob }
    /// A type's packing and size.
    ClassLayout = 0x0F { packing_size: U16, class_size: U32, parent: Row(TypeDef) }
    /// A field's explicit offset.
    FieldLayout = 0x10 { offset: U32, field: Row(Field) }
    /// The signature of a method's locals or of a `calli`.
    StandAloneSig = 0x11 { signature: Blob }
    /// A type's events.
    EventMap = 0x12 { parent: Row(TypeDef), event_list: Row(Event) }
    /// An event.
    Event = 0x14 { flags: U16, name: Text, event_type: Coded(TYPE_DEF_OR_REF) }
    /// A type's properties.
    PropertyMap = 0x15 { parent: Row(TypeDef), property_list: Row(Property) }
    /// A property.
    Property = 0x17 { flags: U16, name: Text, signature: Blob }
    /// An accessor of an event or property.
    MethodSemantics = 0x18 { semantics: U16, method: Row(MethodDef), association: Coded(HAS_SEMANTICS) }
    /// An explicit override.
    MethodImpl = 0x19 { class: Row(TypeDef), body: Coded(METHOD_DEF_OR_REF), declaration: Coded(METHOD_DEF_OR_REF) }
    /// Another module, or a native library.
    ModuleRef = 0x1A { name: Text }
    /// A constructed type.
    TypeSpec = 0x1B { signature: Blob }
    /// A P/Invoke import.
    ImplMap = 0x1C { flags: U16, member: Coded(MEMBER_FORWARDED), import_name: Text, import_scope: Row(ModuleRef) }
    /// A field's initial bytes.
    FieldRva = 0x1D { rva: Address, field: Row(Field) }
    /// The assembly itself.
    Assembly = 0x20 {
        hash_algorithm: U32, major: U16, minor: U16, build: U16, revision: U16, flags: U32,
        public_key: Blob, name: Text, culture: Text,
    }
    /// Another assembly.
    AssemblyRef = 0x23 {
        major: U16, minor: U16, build: U16, revision: U16, flags: U32,
        public_key_or_token: Blob, name: Text, culture: Text, hash: Blob,
    }
    /// Another file of the assembly.
    File = 0x26 { flags: U32, name: Text, hash: Blob }
    /// A type that is forwarded, or defined in another module.
    ExportedType = 0x27 { flags: U32, type_def_id: U32, name: Text, namespace: Text, implementation: Coded(IMPLEMENTATION) }
    /// A resource.
    ManifestResource = 0x28 { offset: U32, flags: U32, name: Text, implementation: Coded(IMPLEMENTATION) }
    /// The type that encloses another.
    NestedClass = 0x29 { nested: Row(TypeDef), enclosing: Row(TypeDef) }
    /// A type parameter.
    GenericParam = 0x2A { number: U16, flags: U16, owner: Coded(TYPE_OR_METHOD_DEF), name: Text }
    /// An instance of a generic method.
    MethodSpec = 0x2B { method: Coded(METHOD_DEF_OR_REF), instantiation: Blob }
    /// A constraint on a type parameter.
    GenericParamConstraint = 0x2C { owner: Row(GenericParam), constraint: Coded(TYPE_DEF_OR_REF) }

    /// A source file.
    Document = 0x30 { name: Blob, hash_algorithm: Guid, hash: Blob, language: Guid }
    /// The sequence points of the `MethodDef` with the same row.
    MethodDebugInformation = 0x31 { document: Row(Document), sequence_points: Blob }
    /// A lexical scope.
    LocalScope = 0x32 {
        method: Row(MethodDef), import_scope: Row(ImportScope), variable_list: Row(LocalVariable),
        constant_list: Row(LocalConstant), start_offset: U32, length: U32,
    }
    /// A local's name.
    LocalVariable = 0x33 { attributes: U16, index: U16, name: Text }
    /// A local constant.
    LocalConstant = 0x34 { name: Text, signature: Blob }
    /// The `using` directives in force.
    ImportScope = 0x35 { parent: Row(ImportScope), imports: Blob }
    /// The source method of an iterator's or async method's `MoveNext`.
    StateMachineMethod = 0x36 { move_next: Row(MethodDef), kickoff: Row(MethodDef) }
    /// Compiler-specific debug information.
    CustomDebugInformation = 0x37 { parent: Coded(HAS_CUSTOM_DEBUG_INFORMATION), kind: Guid, value: Blob }
}
