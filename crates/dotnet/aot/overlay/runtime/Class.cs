using System;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace Stackmark;

/// <summary>A type's description as the compiler writes it. It is also the type's <c>RuntimeType</c> object.</summary>
[StructLayout(LayoutKind.Sequential)]
readonly struct Class
{
    const uint CategoryBits = 0xF_0000;

    readonly uint header, hash;

    /// <summary>The flags of the runtime's <c>MethodTable</c>, which starts here.</summary>
    readonly uint flags;

    /// <summary>The size of an object without its elements, and 8.</summary>
    readonly uint baseSize;
    public readonly uint Base;

    /// <summary>The element of an array or a pointer, the integer of an enum, or the value of a nullable.</summary>
    public readonly uint Inner;

    /// <summary>A list of the other described types that it can be cast to. Like each list here, it ends in 0.</summary>
    public readonly uint Supertypes;

    /// <summary>A list of the offsets of an object's references, those of an array's first element included, or 0.</summary>
    public readonly uint References;

    /// <summary>The full name of its definition, in UTF-8 that ends in 0.</summary>
    public readonly uint Name;

    /// <summary>What a variable of the type takes.</summary>
    public readonly uint ValueSize;
    public readonly CorElementType Kind;

    /// <summary>An array's rank, or the number of type parameters.</summary>
    public readonly byte Count;
    public readonly ushort Attributes;

    /// <summary>The vector of this type, if the program has one.</summary>
    public readonly uint Vector;

    /// <summary>For an instance of a generic type: its definition or 0, then a list of its arguments.</summary>
    public readonly uint Generics;

    /// <summary>
    /// For an enum: a count, whether it has <c>[Flags]</c>, then each member's 8 bytes and name. For a generic definition:
    /// the names of its type parameters.
    /// </summary>
    public readonly uint Members;

    /// <summary>The display name of its definition's assembly, in UTF-8 that ends in 0.</summary>
    public readonly uint Assembly;

    /// <summary>The size of an object, up to its elements if it has any.</summary>
    public uint Size => baseSize - 8;
    public bool HasElements => (int)flags < 0;

    /// <summary>Whether the program ever waits for finalizers. If not, they do not run.</summary>
    public bool IsFinalized => (flags & 0x10_0000) != 0;

    /// <summary>Whether the program can make objects of it. Only then has it virtual methods.</summary>
    public bool IsAllocated => (flags & 0x200_0000) != 0;
    public bool IsValueType => (flags & 0xC_0000) == 0x4_0000;
    public bool IsByRefLike => IsValueType && (flags & 0x1000) != 0;
    public bool IsNullable => (flags & CategoryBits) == 0x5_0000;
    public bool IsEnum => (flags & CategoryBits) == 0x6_0000;
    public bool IsPrimitive => (flags & CategoryBits) == 0x7_0000 && Kind != CorElementType.ELEMENT_TYPE_VOID;
    public bool IsArray => (flags & CategoryBits) == 0x8_0000;
    public bool IsInterface => (flags & CategoryBits) == 0xC_0000;

    /// <summary>The size of an array's element or a string's character.</summary>
    public uint ElementSize => IsArray ? At(Inner).ValueSize : sizeof(char);

    public static ref readonly Class At(uint address) => ref Machine.At<Class>(address);
    public static ref readonly Class Of(object target) => ref At(Machine.ClassOf(target));
    public static ref readonly Class Describing(Type type) => ref At(Machine.Address(type));
    public static RuntimeType AsType(uint address) => Unsafe.As<RuntimeType>(Machine.Object(address));

    /// <summary>An enum's integer, and any other type itself.</summary>
    public static uint Underlying(uint type) => At(type).IsEnum ? At(type).Inner : type;

    /// <summary>Whether an object of one class can be cast to a type.</summary>
    public static bool Extends(uint actual, uint wanted)
    {
        if (actual == wanted) return true;
        for (uint entry = At(actual).Supertypes; ; entry += 4)
        {
            uint supertype = Machine.At<uint>(entry);
            if (supertype == wanted) return true;
            if (supertype == 0) return false;
        }
    }
}
