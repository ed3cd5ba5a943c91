using System;
using System.Collections.Generic;
using System.IO;
using System.Reflection;

namespace Stackmark;

/// <summary>An assembly is known by the address of its name, which leads to its attributes and its resources.</summary>
sealed unsafe class NamedAssembly(uint name) : Assembly
{
    readonly uint name = name;

    public uint NameAddress => name;
    public override string FullName => Utf8.Name(name);
    public override string ToString() => FullName;
    public override bool Equals(object? other) => other is NamedAssembly that && name == that.name;
    public override int GetHashCode() => FullName.GetHashCode();

    public override bool IsDynamic => false;
    public override string Location => "";
    public override AssemblyName GetName() => new(FullName);
    public override AssemblyName GetName(bool isCopied) => GetName();

    public override object[] GetCustomAttributes(bool inherits) => new Attributed(name).All();
    public override object[] GetCustomAttributes(Type wanted, bool inherits) => new Attributed(name).OfType(wanted);
    public override bool IsDefined(Type wanted, bool inherits) => new Attributed(name).IsDefined(wanted);

    public override string[] GetManifestResourceNames()
    {
        var names = new List<string>();
        foreach (ResourceRow row in ResourceRow.Of(Machine.ResourceFiles, name)) names.Add(Utf8.Name(row.File));
        return names.ToArray();
    }

    public override Stream? GetManifestResourceStream(Type type, string file) =>
        GetManifestResourceStream(type?.Namespace is { } space ? space + "." + file : file);

    public override Stream? GetManifestResourceStream(string file)
    {
        ArgumentException.ThrowIfNullOrEmpty(file, "name");
        foreach (ResourceRow row in ResourceRow.Of(Machine.ResourceFiles, name))
        {
            if (Utf8.Name(row.File) == file) return new MemoryStream(new ReadOnlySpan<byte>((byte*)row.Content, row.Length).ToArray(), writable: false);
        }
        return null;
    }
}

[Replaces("System.Reflection.Assembly")]
static class Assemblies
{
    public static Assembly Named(uint name) => new NamedAssembly(name);
    public static void Construct(Assembly self) { }
    public static bool op_Equality(Assembly? one, Assembly? other) => Equals(one, other);
    public static bool op_Inequality(Assembly? one, Assembly? other) => !Equals(one, other);
}
