using System;
using System.Collections.Generic;
using System.Reflection;
using System.Runtime.CompilerServices;

namespace Stackmark;

[Replaces("System.Object")]
static class Objects
{
    public static object MemberwiseClone(object self) => Heap.Clone(self);
}

[Replaces("System.Runtime.CompilerServices.RuntimeHelpers")]
static class Helpers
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
        try
        {
            return Machine.Construct<T>();
        }
        catch (Exception cause) when (cause is not MissingMethodException)
        {
            throw new TargetInvocationException(cause);
        }
    }

    public static T Refuse<T>() => throw new MissingMethodException(SR.Format(SR.Arg_NoDefCTor, typeof(T)));
}

[Replaces("System.String")]
static class Strings
{
    static HashSet<string>? interned;

    public static string FastAllocateString(nint length) => Heap.NewString(length);

    public static string? IsInterned(string str)
    {
        ArgumentNullException.ThrowIfNull(str);
        if (interned == null)
        {
            interned = new(StringComparer.Ordinal);
            for (uint entry = Machine.Literals; Machine.At<uint>(entry) != 0; entry += 4) interned.Add((string)Machine.Object(Machine.At<uint>(entry)));
        }
        return interned.TryGetValue(str, out string? known) ? known : null;
    }

    public static string Intern(string str)
    {
        string? known = IsInterned(str);
        if (known == null) interned!.Add(str);
        return known ?? str;
    }
}

/// <summary>Two delegates call the same if they have the same target and function.</summary>
[Replaces("System.Delegate")]
static class Delegates
{
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static object CheckTarget(object? target)
    {
        if (target == null) MulticastDelegate.ThrowNullThisInDelegateToInstance();
        return target!;
    }

    public static bool InternalEqualTypes(object one, object other) => Machine.ClassOf(one) == Machine.ClassOf(other);

    public static bool Equals(Delegate self, object? other) =>
        other is Delegate that && InternalEqualTypes(self, that) && self._target == that._target && self._methodPtr == that._methodPtr;

    public static int GetHashCode(Delegate self) => Helpers.GetHashCode(self._target) * 33 + Helpers.GetHashCode(self.GetType());
}

[Replaces("System.MulticastDelegate")]
static class CombinedDelegates
{
    public static bool IsUnmanagedFunctionPtr(MulticastDelegate self) => false;
    public static bool InvocationListLogicallyNull(MulticastDelegate self) => self._invocationList == null;

    public static MulticastDelegate NewMulticastDelegate(MulticastDelegate self, object[] list, int count, bool isCombined)
    {
        var combined = Unsafe.As<MulticastDelegate>(Heap.Clone(self));
        (combined._target, combined._methodPtr) = (combined, (nint)Machine.Multicast(self));
        (combined._invocationList, combined._invocationCount) = (list, count);
        return combined;
    }
}

/// <summary>An exception holds only the number of its stack trace, which the host keeps.</summary>
[Replaces("System.Exception")]
static class Traces
{
    public static string? get_StackTrace(Exception self) => self._remoteStackTraceString;
    public static string? get_Source(Exception self) => self._source;
    public static MethodBase? get_TargetSite(Exception self) => null;
    public static bool IsImmutableAgileException(Exception exception) => false;
    public static Exception.DispatchState CaptureDispatchState(Exception self) => new(null, null, Of(self), null);
    public static void SetCurrentStackTrace(Exception self) { }
    public static ref nuint Of(Exception exception) => ref exception._ipForWatsonBuckets;

    public static void RestoreDispatchState(Exception self, in Exception.DispatchState state)
    {
        Of(self) = state.IpForWatsonBuckets;
        Exceptions.Resumes = true;
    }

    public static string GetMessageFromNativeResources(Exception.ExceptionMessageKind kind) => kind switch
    {
        Exception.ExceptionMessageKind.OutOfMemory => "Insufficient memory to continue the execution of the program.",
        Exception.ExceptionMessageKind.ThreadAbort => "Thread was being aborted.",
        _ => "Thread was interrupted from a waiting state.",
    };
}
