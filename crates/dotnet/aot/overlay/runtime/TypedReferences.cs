using System;

namespace Stackmark;

/// <summary><c>__makeref</c>, <c>__refvalue</c> and <c>__reftype</c>.</summary>
static class TypedReferences
{
    /// <summary>A <see cref="TypedReference"/>, which C# cannot return.</summary>
    public ref struct Parts
    {
        public ref byte Target;
        public nint Type;
    }

    public static Parts Mkrefany(ref byte target, Type type) => new() { Target = ref target, Type = (nint)Machine.Address(type) };

    public static ref byte Refanyval(Parts reference, Type type)
    {
        if (reference.Type != Machine.Address(type)) throw new InvalidCastException();
        return ref reference.Target;
    }

    public static RuntimeTypeHandle Refanytype(Parts reference) => new(Class.AsType((uint)reference.Type));
}
