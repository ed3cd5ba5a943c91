using System;
using System.Runtime.CompilerServices;

namespace Stackmark;

/// <summary>Casts, unboxing, and the checks of covariant arrays.</summary>
static class Casts
{
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static object? AsExactly(object? target, uint type) => target != null && Machine.ClassOf(target) == type ? target : null;

    public static object? As(object? target, uint type) => target != null && Class.Extends(Machine.ClassOf(target), type) ? target : null;

    public static object? To(object? target, uint type)
    {
        if (target != null && !Class.Extends(Machine.ClassOf(target), type)) Refuse(target, type);
        return target;
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static void CheckBox(object? box, uint type)
    {
        if (box == null || Machine.ClassOf(box) != type) CheckOtherBox(box, type);
    }

    /// <summary>An enum and its integer can be unboxed as each other.</summary>
    [Rare, MethodImpl(MethodImplOptions.NoInlining)]
    static void CheckOtherBox(object? box, uint type)
    {
        if (box == null) Faults.Null();
        if (Class.Underlying(Machine.ClassOf(box!)) != Class.Underlying(type)) Refuse(box!, type);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void Refuse(object target, uint type) => throw new InvalidCastException(
        "Unable to cast object of type '" + TypeNames.InCast(Machine.ClassOf(target)) + "' to type '" + TypeNames.InCast(type) + "'.");

    public static object? FromNullable<T>(T? value) where T : struct => value.HasValue ? (object)value.GetValueOrDefault() : null;

    public static T? ToNullable<T>(object? box) where T : struct
    {
        if (box == null) return null;
        if (Machine.ClassOf(box) != Machine.Address(typeof(T))) Refuse(box, Machine.Address(typeof(T?)));
        return Unsafe.As<byte, T>(ref RuntimeHelpers.GetRawData(box));
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static void CheckElementType(object array, uint type)
    {
        if (Class.Of(array).Inner != type) Mismatch();
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static void CheckStore(object array, object? element)
    {
        if (element != null && Machine.ClassOf(element) != Class.Of(array).Inner) CheckOtherStore(array, element);
    }

    [Rare, MethodImpl(MethodImplOptions.NoInlining)]
    static void CheckOtherStore(object array, object element)
    {
        if (!Class.Extends(Machine.ClassOf(element), Class.Of(array).Inner)) Mismatch();
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Mismatch() => throw new ArrayTypeMismatchException();
}
