using System;
using System.Runtime.CompilerServices;

namespace Stackmark;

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

    public static int GetHashCode(Delegate self) => ObjectServices.GetHashCode(self._target) * 33 + ObjectServices.GetHashCode(self.GetType());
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
