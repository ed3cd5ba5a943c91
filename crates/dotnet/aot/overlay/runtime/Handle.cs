using System.Runtime.CompilerServices;

namespace Stackmark;

/// <summary>A handle is the address of one of these. The collector does not see what it refers to until all else is marked.</summary>
sealed unsafe partial class Handle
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
}
