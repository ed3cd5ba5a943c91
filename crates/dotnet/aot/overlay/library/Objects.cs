using System;
using System.Reflection;
using System.Runtime.CompilerServices;

namespace Stackmark;

[Replaces("System.Object")]
static class Objects
{
    public static object MemberwiseClone(object self) => Heap.Clone(self);
}

[Replaces("System.Runtime.CompilerServices.RuntimeHelpers")]
static class ObjectServices
{
    /// <summary>An object's second word has the count of its lock, then whether it needs no finalizing, then its hash.</summary>
    const int HashShift = Monitors.CountBits + 1;

    /// <summary>Hashes follow from the order in which they are asked for, so that each build of a program has the same.</summary>
    static uint hashes;

    public static int TryGetHashCode(object? target) =>
        target == null ? 0 : (int)(Machine.At<uint>(Machine.Address(target) + 4) >> HashShift);

    public static int GetHashCode(object? target)
    {
        while (target != null && TryGetHashCode(target) == 0)
        {
            Machine.At<uint>(Machine.Address(target) + 4) |= ++hashes * 2654435761 << HashShift;
        }
        return TryGetHashCode(target);
    }

    public static bool ContentEquals(object one, object other) =>
        new ReadOnlySpan<byte>(ref RuntimeHelpers.GetRawData(one), (int)Class.Of(one).ValueSize)
            .SequenceEqual(new ReadOnlySpan<byte>(ref RuntimeHelpers.GetRawData(other), (int)Class.Of(one).ValueSize));

    public static object? GetObjectValue(object? target) =>
        target != null && Class.Of(target).IsValueType && !Class.Of(target).IsPrimitive ? Heap.Clone(target) : target;

    /// <summary>The engine's own stack is not seen from here, so this leaves it a wide margin.</summary>
    public static bool TryEnsureSufficientExecutionStack() => Machine.StackPointer > 7 << 20;

    public static int SizeOf(RuntimeTypeHandle type) => (int)Class.Describing(type.m_type).ValueSize;
}

/// <summary><c>new T()</c>.</summary>
[Replaces("System.Activator")]
static class Activation
{
    public static T CreateInstance<T>()
    {
        if (!Machine.CanConstruct<T>()) throw new MissingMethodException(SR.Format(SR.Arg_NoDefCTor, typeof(T)));
        try
        {
            return Machine.Construct<T>();
        }
        catch (Exception cause)
        {
            throw new TargetInvocationException(cause);
        }
    }
}
