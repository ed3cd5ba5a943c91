using System.Reflection;

namespace Stackmark;

/// <summary>An assembly is known only by its name, which tells it from the others.</summary>
sealed class NamedAssembly(uint name) : Assembly
{
    readonly uint name = name;

    public override string FullName => Utf8.Name(name);
    public override string ToString() => FullName;
    public override bool Equals(object? other) => other is NamedAssembly that && name == that.name;
    public override int GetHashCode() => FullName.GetHashCode();
}

[Replaces("System.Reflection.Assembly")]
static class Assemblies
{
    public static void Construct(Assembly self) { }
    public static bool op_Equality(Assembly? one, Assembly? other) => Equals(one, other);
    public static bool op_Inequality(Assembly? one, Assembly? other) => !Equals(one, other);
}
