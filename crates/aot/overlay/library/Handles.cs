using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace Stackmark;

/// <summary>A handle is the address of one of these. The collector does not see what it refers to until all else is marked.</summary>
sealed unsafe class Handle
{
    static Handle? first;

    Handle? next, previous;
    bool isWeak;
    public uint Target, Dependent;

    public static Handle Of(nint handle) => Unsafe.As<Handle>(Machine.Object((uint)handle));

    public static nint Open(object? target, object? dependent, bool isWeak)
    {
        Collector.SettleHandles = &Settle;
        var handle = new Handle { next = first, isWeak = isWeak };
        (handle.Target, handle.Dependent) = (Machine.Address(target), Machine.Address(dependent));
        first?.previous = handle;
        return (nint)Machine.Address(first = handle);
    }

    public void Close()
    {
        next?.previous = previous;
        if (previous == null) first = next;
        else previous.next = next;
    }

    static void Settle()
    {
        for (bool isGrowing = true; isGrowing;)
        {
            isGrowing = false;
            for (Handle? handle = first; handle != null; handle = handle.next)
            {
                uint kept = !handle.isWeak ? handle.Target : handle.Target != 0 && Collector.IsAlive(handle.Target) ? handle.Dependent : 0;
                if (Collector.IsAlive(kept)) continue;
                Collector.Mark(kept);
                Collector.Trace();
                isGrowing = true;
            }
        }
        for (Handle? handle = first; handle != null; handle = handle.next)
        {
            if (handle.Target == 0 || !Collector.IsAlive(handle.Target)) handle.Target = handle.Dependent = 0;
        }
    }
}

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
