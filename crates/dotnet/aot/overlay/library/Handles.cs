using System;
using System.Runtime.InteropServices;

namespace Stackmark;

[Replaces("System.Runtime.InteropServices.GCHandle")]
static class Handles
{
    public static nint InternalAlloc(object? target, GCHandleType type) => Handle.Open(target, null, type < GCHandleType.Normal);
    public static void InternalFree(nint handle) => Handle.Of(handle).Close();
    public static object? InternalGet(nint handle) => Machine.Object(Handle.Of(handle).Target);
    public static void InternalSet(nint handle, object? target) => Handle.Of(handle).Target = Machine.Address(target);

    public static object? InternalCompareExchange(nint handle, object? target, object? expected)
    {
        object? old = InternalGet(handle);
        if (old == expected) InternalSet(handle, target);
        return old;
    }
}

[Replaces("System.Runtime.DependentHandle")]
static class DependentHandles
{
    public static nint InternalAlloc(object? target, object? dependent) => Handle.Open(target, dependent, isWeak: true);
    public static nint InternalAllocWithGCTransition(object? target, object? dependent) => InternalAlloc(target, dependent);
    public static object? InternalGetTarget(nint handle) => Handles.InternalGet(handle);
    public static object? InternalGetDependent(nint handle) => Machine.Object(Handle.Of(handle).Dependent);
    public static void InternalSetDependent(nint handle, object? dependent) => Handle.Of(handle).Dependent = Machine.Address(dependent);
    public static void InternalSetTargetToNull(nint handle) => Handles.InternalSet(handle, null);
    public static void InternalFreeWithGCTransition(nint handle) => Handles.InternalFree(handle);
    public static bool InternalFree(nint handle) => false;

    public static object? InternalGetTargetAndDependent(nint handle, out object? dependent)
    {
        dependent = InternalGetDependent(handle);
        return InternalGetTarget(handle);
    }
}

/// <summary>No object is a COM object.</summary>
[Replaces("System.ComAwareWeakReference+ComInfo")]
static class ComObjects
{
    public static ComAwareWeakReference.ComInfo? FromObject(object? target) => null;
}

[Replaces("System.ComAwareWeakReference")]
static class ComReferences
{
    public static T? RehydrateTarget<T>(ComAwareWeakReference self) where T : class => null;
}
