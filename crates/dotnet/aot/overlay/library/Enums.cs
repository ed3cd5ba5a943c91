using System;
using System.Numerics;
using System.Reflection;
using System.Runtime.CompilerServices;

namespace Stackmark;

[Replaces("System.Enum")]
static class Enums
{
    /// <summary>The members of one enum, in a list of those that have been asked for, the last used first.</summary>
    sealed class Known(RuntimeType type, object info)
    {
        public readonly RuntimeType Type = type;
        public readonly object Info = info;
        public Known? Next;
    }

    static Known? known;

    public static RuntimeType InternalGetUnderlyingType(RuntimeType type) => Class.AsType(Class.Describing(type).Inner);
    public static CorElementType InternalGetCorElementType(RuntimeType type) => Class.At(Class.Describing(type).Inner).Kind;
    public static CorElementType InternalGetCorElementType(Enum self) => Class.At(Class.Of(self).Inner).Kind;

    public static object InternalBoxEnum(RuntimeTypeHandle type, long value)
    {
        Machine.Needs(Need.EnumBoxes);
        ref readonly Class description = ref Class.Describing(type.m_type);
        object box = Heap.New(Machine.Address(type.m_type), description.Size);
        Bytes.Memmove(ref RuntimeHelpers.GetRawData(box), ref Unsafe.As<long, byte>(ref value), description.ValueSize);
        return box;
    }

    public static Enum.EnumInfo<T> GetEnumInfo<T>(RuntimeType type, bool needsNames) where T : struct, INumber<T> =>
        Unsafe.As<Enum.EnumInfo<T>>(Find(type) ?? Read<T>(type));

    static object? Find(RuntimeType type)
    {
        for (ref Known? link = ref known; link != null; link = ref link.Next)
        {
            Known found = link;
            if ((object)found.Type != type) continue;
            link = found.Next;
            found.Next = known;
            return (known = found).Info;
        }
        return null;
    }

    static object Read<T>(RuntimeType type) where T : struct, INumber<T>
    {
        uint members = Class.Describing(type).Members, next = members + 8;
        var values = new T[Machine.At<int>(members)];
        var names = new string[values.Length];
        for (int index = 0; index < values.Length; index++)
        {
            (values[index], names[index]) = (Machine.At<T>(next), Utf8.Name(next += 8));
            while (Machine.At<byte>(next++) != 0) { }
        }
        known = new Known(type, new Enum.EnumInfo<T>(Machine.At<int>(members + 4) != 0, values, names)) { Next = known };
        return known.Info;
    }
}

/// <summary>What an enum's type says about its members.</summary>
[Replaces("System.RuntimeType")]
static class EnumTypes
{
    static RuntimeType Checked(RuntimeType type) => type.IsActualEnum ? type : throw new ArgumentException(SR.Arg_MustBeEnum, "enumType");

    public static Type GetEnumUnderlyingType(RuntimeType self) => Enums.InternalGetUnderlyingType(Checked(self));
    public static string[] GetEnumNames(RuntimeType self) => [.. Enum.GetNamesNoCopy(Checked(self))];
    public static Array GetEnumValuesAsUnderlyingType(RuntimeType self) => Enum.GetValuesAsUnderlyingType(Checked(self));

    public static Array GetEnumValues(RuntimeType self)
    {
        Machine.Needs(Need.EnumArrays);
        Array numbers = GetEnumValuesAsUnderlyingType(self), values = Array.CreateInstance(self, numbers.Length);
        Machine.Copy(Machine.Address(values) + Heap.Elements, Machine.Address(numbers) + Heap.Elements, (uint)numbers.Length * Class.Describing(self).ValueSize);
        return values;
    }

    public static string? GetEnumName(RuntimeType self, object value)
    {
        ArgumentNullException.ThrowIfNull(value);
        if (value is not Enum && !Type.IsIntegerType(value.GetType())) throw new ArgumentException(SR.Arg_MustBeEnumBaseTypeOrEnum, nameof(value));
        return Enum.GetName(Checked(self), Enum.ToUInt64(value));
    }

    public static bool IsEnumDefined(RuntimeType self, object value)
    {
        ArgumentNullException.ThrowIfNull(value);
        Type given = value.GetType(), integer = GetEnumUnderlyingType(self);
        if (value is string name) return Array.IndexOf(Enum.GetNamesNoCopy(self), name) >= 0;
        if (given == self || given == integer) return Enum.GetName(self, Enum.ToUInt64(value)) != null;
        if (value is Enum) throw new ArgumentException(SR.Format(SR.Arg_EnumAndObjectMustBeSameType, given, self));
        if (!Type.IsIntegerType(given)) throw new InvalidOperationException(SR.InvalidOperation_UnknownEnumType);
        throw new ArgumentException(SR.Format(SR.Arg_EnumUnderlyingTypeAndObjectMustBeSameType, given, integer));
    }
}

/// <summary>The compiler has sorted the members already.</summary>
[Replaces("System.Enum+EnumInfo`1")]
static class EnumMembers
{
    public static void Construct<T>(Enum.EnumInfo<T> self, bool isFlags, T[] values, string[] names) where T : struct, INumber<T>
    {
        Unsafe.AsRef(in self.HasFlagsAttribute) = isFlags;
        Unsafe.AsRef(in self.Values) = values;
        Unsafe.AsRef(in self.Names) = names;
        Unsafe.AsRef(in self.ValuesAreSequentialFromZero) = Enum.AreSequentialFromZero(values);
    }
}
