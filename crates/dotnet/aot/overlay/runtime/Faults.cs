using System;
using System.Runtime.CompilerServices;

namespace Stackmark;

/// <summary>The exceptions that the machine itself throws.</summary>
static class Faults
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void Null() => throw new NullReferenceException();

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void Bounds() => throw new IndexOutOfRangeException();

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void DivideByZero() => throw new DivideByZeroException();

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void Overflow() => throw new OverflowException();

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void Unsupported(string message) => throw new PlatformNotSupportedException(message);

    /// <summary>Caps the size of a <c>stackalloc</c> at one that is sure to overflow the stack, and so to trap.</summary>
    public static uint CheckStack(nuint size) => (uint)Math.Min(size, 1 << 30);
}
