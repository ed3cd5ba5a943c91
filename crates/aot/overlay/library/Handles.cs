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

    /// <summary>What is to run on the target once it is unreachable.</summary>
    public delegate*<object, void> Finalizer;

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
            if (handle.Target != 0 && Collector.IsAlive(handle.Target)) continue;
            if (handle.Finalizer == null) handle.Target = handle.Dependent = 0;
            else if (Finalizers.IsSuppressed(handle.Target)) handle.Close();
            else handle.isWeak = false;
        }
        for (Handle? handle = first; handle != null; handle = handle.next)
        {
            if (!handle.isWeak) Collector.Mark(handle.Target);
        }
        Collector.Trace();
    }

    /// <summary>Runs the finalizers of the objects that have been found unreachable.</summary>
    public static void RunFinalizers()
    {
        for (Handle? handle = first; handle != null; handle = handle.next)
        {
            if (handle.Finalizer == null || handle.isWeak) continue;
            if (Finalizers.IsSuppressed(handle.Target)) handle.isWeak = true;
            else Scheduler.RunApart(static due => due.RunFinalizer(), handle);
        }
    }

    /// <summary>The handle stays for as long as the object does, in case the finalizer asks to be run again.</summary>
    void RunFinalizer()
    {
        object target = Machine.Object(Target);
        isWeak = true;
        Finalizers.SuppressFinalize(target);
        Finalizer(target);
    }
}

/// <summary>Finalizers run when the program waits for them, and not otherwise.</summary>
[Replaces("System.GC")]
static unsafe class Finalizers
{
    const uint Suppressed = 1 << Monitors.CountBits;

    public static void Register(object target, delegate*<object, void> finalizer)
    {
        if (Class.Of(target).IsFinalized) Handle.Of(Handle.Open(target, null, isWeak: true)).Finalizer = finalizer;
    }

    public static bool IsSuppressed(uint target) => (Machine.At<uint>(target + 4) & Suppressed) != 0;
    public static void SuppressFinalize(object target) => Monitors.Word(target) |= Suppressed;
    public static void ReRegisterForFinalize(object target) => Monitors.Word(target) &= ~Suppressed;

    public static void WaitForPendingFinalizers()
    {
        Machine.Needs(Need.Finalizers);
        Handle.RunFinalizers();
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
