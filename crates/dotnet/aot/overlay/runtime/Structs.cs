using System;
using System.Runtime.CompilerServices;

namespace Stackmark;

/// <summary>The <c>Equals</c> and <c>GetHashCode</c> of a struct that has none of its own.</summary>
static class Structs
{
    static ref T Content<T>(object box) => ref Unsafe.As<byte, T>(ref RuntimeHelpers.GetRawData(box));

    public static bool Equals<T>(object one, object? other) =>
        other != null && Machine.ClassOf(one) == Machine.ClassOf(other)
        && Machine.FoldFields(nameof(FieldEquals), 1, ref Content<T>(one), ref Content<T>(other)) != 0;

    public static int GetHashCode<T>(object box) =>
        Machine.FoldFields(nameof(FieldHash), 0, ref Content<T>(box), ref Content<T>(box));

    static int RefuseInlineArray() =>
        throw new NotSupportedException("Calling built-in Equals() or GetHashCode() on type marked as InlineArray is invalid.");

    static int FieldEquals<T>(int soFar, ref T one, ref T other) =>
        soFar != 0 && (one == null ? other == null : one.Equals(other)) ? 1 : 0;

    static int FieldHash<T>(int soFar, ref T field, ref T _) => soFar * -1521134295 + (field == null ? 0 : field.GetHashCode());
}
