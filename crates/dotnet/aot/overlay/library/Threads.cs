using System.Threading;

namespace Stackmark;

/// <summary>The one thread.</summary>
[Replaces("System.Threading.Thread")]
static class Threads
{
    public static Thread InitializeCurrentThread()
    {
        Thread thread = Machine.Allocate<Thread>();
        (thread._managedThreadId, thread._priority) = (1, (int)ThreadPriority.Normal);
        return Thread.t_currentThread = thread;
    }

    public static void Initialize(Thread self) { }
    public static void ThreadNameChanged(Thread self, string? name) { }
    public static bool get_IsThreadPoolThread(Thread self) => self._isThreadPool;
    public static bool get_IsBackground(Thread self) => self._isThreadPool;
    public static void set_IsBackground(Thread self, bool value) { }
    public static int OptimalMaxSpinWaitsPerSpinIteration => 1;
    public static ulong GetCurrentOSThreadId() => 1;
    public static int GetCurrentProcessorId() => 0;
    public static void FastPollGC() { }
    public static void SpinWait(int iterations) { }
    public static bool Yield() => Monitors.Held == 0 && Scheduler.RunNext(Scheduler.Now);

    /// <summary>Nothing else runs while a lock is held, as it would find that lock open.</summary>
    public static void SleepInternal(int milliseconds)
    {
        long deadline = Scheduler.After(milliseconds);
        if (Monitors.Held > 0 && milliseconds != Timeout.Infinite) Scheduler.SkipTo(deadline);
        else while (Scheduler.RunNext(deadline)) { }
    }
}
