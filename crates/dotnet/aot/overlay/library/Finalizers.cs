namespace Stackmark;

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

/// <summary>An object with a finalizer has a weak handle, which turns strong when the finalizer is due.</summary>
sealed unsafe partial class Handle
{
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
