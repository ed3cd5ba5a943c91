using System;
using System.Threading;
using System.Threading.Tasks;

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

[Replaces("System.Threading.ThreadPoolWorkQueue")]
static class WorkQueue
{
    sealed class Item(object callback) : Work
    {
        public override void Run() => Scheduler.RunApart(static item => ThreadPoolWorkQueue.DispatchWorkItem(item, Thread.CurrentThread), callback);
    }

    public static void Construct(ThreadPoolWorkQueue self) { }
    public static void Enqueue(ThreadPoolWorkQueue self, object callback, bool isGlobal) => Scheduler.Enqueue(new Item(callback));
    public static void EnqueueAtHighPriority(ThreadPoolWorkQueue self, object callback) => Scheduler.Enqueue(new Item(callback));
    public static void TransferAllLocalWorkItemsToHighPriorityGlobalQueue() { }
    public static bool LocalFindAndPop(object callback) => false;
}

[Replaces("System.Threading.ThreadPool")]
static class Pool
{
    public static void NotifyWorkItemProgress() { }
    public static bool NotifyThreadBlocked() => false;
    public static void NotifyThreadUnblocked() { }
}

/// <summary>A long-running task is queued like any other.</summary>
[Replaces("System.Threading.Tasks.ThreadPoolTaskScheduler")]
static class DefaultScheduler
{
    public static void QueueTask(ThreadPoolTaskScheduler self, Task task) => ThreadPool.UnsafeQueueUserWorkItemInternal(task, false);
}

[Replaces("System.Threading.TimerQueue")]
static class Timers
{
    sealed class Alarm(TimerQueue queue) : Work
    {
        public override void Run() => Scheduler.RunApart(static queue => queue.FireNextTimers(), queue);
    }

    static TimerQueue[]? queues;

    public static TimerQueue[] Instances => queues ??= [new TimerQueue(0)];

    public static bool SetTimer(TimerQueue self, uint milliseconds)
    {
        Scheduler.SetTimer(new Alarm(self) { Due = Scheduler.After(milliseconds) });
        return true;
    }
}

/// <summary>With one thread, nothing comes between a read and a write.</summary>
[Replaces("System.Threading.Interlocked")]
static class Atomics
{
    static T Swap<T>(ref T place, T value)
    {
        T old = place;
        place = value;
        return old;
    }

    public static byte Exchange(ref byte place, byte value) => Swap(ref place, value);
    public static ushort Exchange(ref ushort place, ushort value) => Swap(ref place, value);
    public static int Exchange(ref int place, int value) => Swap(ref place, value);
    public static long Exchange(ref long place, long value) => Swap(ref place, value);
    public static object? Exchange(ref object? place, object? value) => Swap(ref place, value);
    public static byte CompareExchange(ref byte place, byte value, byte old) => place == old ? Swap(ref place, value) : place;
    public static ushort CompareExchange(ref ushort place, ushort value, ushort old) => place == old ? Swap(ref place, value) : place;
    public static int CompareExchange(ref int place, int value, int old) => place == old ? Swap(ref place, value) : place;
    public static long CompareExchange(ref long place, long value, long old) => place == old ? Swap(ref place, value) : place;
    public static object? CompareExchange(ref object? place, object? value, object? old) => place == old ? Swap(ref place, value) : place;
    public static int ExchangeAdd(ref int place, int value) => Swap(ref place, place + value);
    public static long ExchangeAdd(ref long place, long value) => Swap(ref place, place + value);
    public static void MemoryBarrier() { }
    public static void MemoryBarrierProcessWide() { }
}

[Replaces("System.Threading.Volatile")]
static class Barriers
{
    public static void ReadBarrier() { }
    public static void WriteBarrier() { }
}
