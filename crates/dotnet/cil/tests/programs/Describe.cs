// Prints an assembly and its PDB as System.Reflection.Metadata reads them, in the form of `describe.rs`.
using System;
using System.Collections.Generic;
using System.Collections.Immutable;
using System.IO;
using System.Linq;
using System.Reflection.Emit;
using System.Reflection.Metadata;
using System.Reflection.Metadata.Ecma335;
using System.Reflection.PortableExecutable;

using var output = new StreamWriter(Console.OpenStandardOutput()) { NewLine = "\n" };
using var pe = new PEReader(File.OpenRead(args[0]));
var md = pe.GetMetadataReader();
var types = new Types();
var opcodes = typeof(OpCodes).GetFields().Select(f => (OpCode)f.GetValue(null)).ToDictionary(o => (ushort)o.Value);

void Line(params object[] parts) => output.WriteLine(string.Join(' ', parts));
string T(EntityHandle handle) => Types.Token(handle);
string S(StringHandle handle) => md.GetString(handle);
string All<H>(IEnumerable<H> handles, Func<H, EntityHandle> cast) => string.Join(',', handles.Select(h => T(cast(h))));
string Hex(byte[] bytes) => Convert.ToHexString(bytes);
IEnumerable<int> Rows(TableIndex table) => Enumerable.Range(1, md.GetTableRowCount(table));

Line("assembly", S(md.GetAssemblyDefinition().Name), Hex(md.GetGuid(md.GetModuleDefinition().Mvid).ToByteArray()));
foreach (var table in Enum.GetValues<TableIndex>().Where(table => md.GetTableRowCount(table) > 0))
    Line("table", (int)table, md.GetTableRowCount(table));
foreach (var row in md.AssemblyReferences.Select(md.GetAssemblyReference))
    Line("assemblyref", S(row.Name), row.Version);
foreach (var row in md.TypeReferences.Select(md.GetTypeReference))
    Line("typeref", T(row.ResolutionScope), S(row.Namespace), S(row.Name));
foreach (var row in md.TypeDefinitions.Select(md.GetTypeDefinition))
    Line("type", (uint)row.Attributes, S(row.Namespace), S(row.Name), T(row.BaseType), T(row.GetDeclaringType()),
        row.GetLayout().Size, All(row.GetFields(), h => h), All(row.GetMethods(), h => h),
        All(row.GetInterfaceImplementations(), h => md.GetInterfaceImplementation(h).Interface),
        All(row.GetMethodImplementations(), h => md.GetMethodImplementation(h).MethodDeclaration),
        All(row.GetCustomAttributes(), h => md.GetCustomAttribute(h).Constructor));
foreach (var row in md.FieldDefinitions.Select(md.GetFieldDefinition))
    Line("field", (int)row.Attributes, S(row.Name), T(row.GetDeclaringType()), row.DecodeSignature(types, null),
        row.GetOffset(), row.GetRelativeVirtualAddress(),
        row.GetDefaultValue().IsNil ? "" : Hex(md.GetBlobBytes(md.GetConstant(row.GetDefaultValue()).Value)));
foreach (var row in md.PropertyDefinitions.Select(md.GetPropertyDefinition))
    Line("property", S(row.Name), Types.Method(row.DecodeSignature(types, null)));
foreach (var row in md.EventDefinitions.Select(md.GetEventDefinition))
    Line("event", S(row.Name), T(row.Type));
foreach (var row in md.MemberReferences.Select(md.GetMemberReference))
    Line("member", T(row.Parent), S(row.Name), row.GetKind() == MemberReferenceKind.Field
        ? row.DecodeFieldSignature(types, null) : Types.Method(row.DecodeMethodSignature(types, null)));
foreach (int row in Rows(TableIndex.TypeSpec))
    Line("typespec", md.GetTypeSpecification(MetadataTokens.TypeSpecificationHandle(row)).DecodeSignature(types, null));
foreach (var row in Rows(TableIndex.MethodSpec).Select(r => md.GetMethodSpecification(MetadataTokens.MethodSpecificationHandle(r))))
    Line("methodspec", T(row.Method), string.Join(',', row.DecodeSignature(types, null)));
foreach (var row in Rows(TableIndex.GenericParam).Select(r => md.GetGenericParameter(MetadataTokens.GenericParameterHandle(r))))
    Line("generic", T(row.Parent), row.Index, S(row.Name), All(row.GetConstraints(), h => md.GetGenericParameterConstraint(h).Type));
foreach (var row in md.ManifestResources.Select(md.GetManifestResource))
    Line("resource", S(row.Name), row.Offset);

foreach (var row in md.MethodDefinitions.Select(md.GetMethodDefinition))
{
    Line("method", (int)row.Attributes, (int)row.ImplAttributes, S(row.Name), T(row.GetDeclaringType()),
        Types.Method(row.DecodeSignature(types, null)), S(row.GetImport().Name),
        string.Join(',', row.GetParameters().Select(md.GetParameter).Select(p => $"{p.SequenceNumber}={S(p.Name)}")));
    if (row.RelativeVirtualAddress == 0) continue;
    var body = pe.GetMethodBody(row.RelativeVirtualAddress);
    Line("body", body.MaxStack, body.LocalVariablesInitialized ? 1 : 0, body.LocalSignature.IsNil ? ""
        : string.Join(',', md.GetStandaloneSignature(body.LocalSignature).DecodeLocalSignature(types, null)));
    foreach (var c in body.ExceptionRegions)
        Line("clause", c.Kind, c.TryOffset, c.TryOffset + c.TryLength, c.HandlerOffset, c.HandlerOffset + c.HandlerLength,
            T(c.CatchType), c.FilterOffset);
    for (var il = body.GetILReader(); il.RemainingBytes > 0;)
    {
        int offset = il.Offset, first = il.ReadByte();
        var opcode = opcodes[(ushort)(first == 0xFE ? 0xFE00 | il.ReadByte() : first)];
        Line(offset, opcode.Name, Operand(ref il, opcode.OperandType));
    }
}

if (!pe.TryOpenAssociatedPortablePdb(args[0], path => File.Exists(path) ? File.OpenRead(path) : null, out var provider, out _))
    return;
var pdb = provider.GetMetadataReader();
Line("pdb", Hex(pdb.DebugMetadataHeader.Id.ToArray()));
foreach (var row in pdb.Documents.Select(pdb.GetDocument))
    Line("document", pdb.GetString(row.Name), Hex(pdb.GetBlobBytes(row.Hash)));
foreach (var method in md.MethodDefinitions)
{
    var information = pdb.GetMethodDebugInformation(method);
    Line("debug", T(method), T(information.GetStateMachineKickoffMethod()));
    foreach (var p in information.GetSequencePoints())
        Line("point", p.Offset, p.IsHidden ? "hidden" : $"{T(p.Document)} {p.StartLine}:{p.StartColumn}-{p.EndLine}:{p.EndColumn}");
    foreach (var scope in pdb.GetLocalScopes(method).Select(pdb.GetLocalScope))
        Line("scope", scope.StartOffset, scope.EndOffset, string.Join(',', scope.GetLocalVariables()
            .Select(pdb.GetLocalVariable).Select(v => $"{v.Index}={pdb.GetString(v.Name)}/{(int)v.Attributes}")));
}

object Operand(ref BlobReader il, OperandType kind)
{
    switch (kind)
    {
        case OperandType.InlineNone: return "";
        case OperandType.ShortInlineI: return il.ReadSByte();
        case OperandType.InlineI or OperandType.ShortInlineR: return il.ReadInt32();
        case OperandType.InlineI8 or OperandType.InlineR: return il.ReadInt64();
        case OperandType.ShortInlineVar: return il.ReadByte();
        case OperandType.InlineVar: return il.ReadUInt16();
        case OperandType.ShortInlineBrTarget: return il.ReadSByte() + il.Offset;
        case OperandType.InlineBrTarget: return il.ReadInt32() + il.Offset;
        case OperandType.InlineString:
            return string.Join(',', md.GetUserString(MetadataTokens.UserStringHandle(il.ReadInt32())).Select(unit => (int)unit));
        case OperandType.InlineSwitch:
            var targets = new int[il.ReadInt32()];
            int end = il.Offset + 4 * targets.Length;
            foreach (ref int target in targets.AsSpan()) target = end + il.ReadInt32();
            return string.Join(',', targets);
        default: return T(MetadataTokens.EntityHandle(il.ReadInt32()));
    }
}

class Types : ISignatureTypeProvider<string, object>
{
    public static string Token(EntityHandle handle) => handle.IsNil ? "nil" : $"0x{MetadataTokens.GetToken(handle):X8}";
    public static string Method(MethodSignature<string> s) =>
        $"{s.Header.RawValue}/{s.GenericParameterCount}/{s.RequiredParameterCount}:{s.ReturnType}({string.Join(',', s.ParameterTypes)})";
    static string Named(EntityHandle handle, byte kind) => (kind switch { 0x11 => "value", 0x12 => "class", _ => "" }) + Token(handle);

    public string GetPrimitiveType(PrimitiveTypeCode code) => code.ToString();
    public string GetTypeFromDefinition(MetadataReader _, TypeDefinitionHandle handle, byte kind) => Named(handle, kind);
    public string GetTypeFromReference(MetadataReader _, TypeReferenceHandle handle, byte kind) => Named(handle, kind);
    public string GetTypeFromSpecification(MetadataReader _, object __, TypeSpecificationHandle handle, byte kind) => Named(handle, kind);
    public string GetGenericInstantiation(string generic, ImmutableArray<string> arguments) => $"{generic}<{string.Join(',', arguments)}>";
    public string GetGenericTypeParameter(object _, int index) => $"!{index}";
    public string GetGenericMethodParameter(object _, int index) => $"!!{index}";
    public string GetPointerType(string type) => type + "*";
    public string GetByReferenceType(string type) => type + "&";
    public string GetSZArrayType(string type) => type + "[]";
    public string GetArrayType(string type, ArrayShape s) => $"{type}[{s.Rank};{string.Join(',', s.Sizes)};{string.Join(',', s.LowerBounds)}]";
    public string GetFunctionPointerType(MethodSignature<string> signature) => "fn" + Method(signature);
    public string GetModifiedType(string modifier, string type, bool required) => $"{(required ? "modreq" : "modopt")}({modifier}){type}";
    public string GetPinnedType(string type) => $"pinned({type})";
}
