using System;
using System.Threading;
using System.Threading.Tasks;

namespace Stackmark;

/// <summary>Something to do when the one thread would otherwise wait.</summary>
abstract class Work
{
    public Work? Next;

    /// <summary>For a timer, when it is due on <see cref="Scheduler.Now"/>.</summary>
    public long Due;

    public abstract void Run();
}

/// <summary>
/// Stands in for the thread pool and the timer thread. Their work runs inside any call that would block. When there is
/// none, the clocks jump to the next timer or to the end of the wait, so a wait takes no real time.
/// </summary>
static class Scheduler
{
    const long Millisecond = 1_000_000;

    static Work? first, last, timer;

    /// <summary>The nanoseconds that waits have jumped over.</summary>
    public static long Skipped;

    public static long Now => Wasi.Time(isMonotonic: true) + Skipped;

    /// <summary>The end of a wait, which is endless for <see cref="Timeout.Infinite"/>.</summary>
    public static long After(long milliseconds) => milliseconds < 0 ? long.MaxValue : Now + milliseconds * Millisecond;

    public static void Enqueue(Work work)
    {
        if (first == null) first = work;
        else last!.Next = work;
        last = work;
    }

    /// <summary>There is one timer, as the class library keeps its own queue of them.</summary>
    public static void SetTimer(Work work) => timer = work;

    /// <summary>Does one piece of work that is ready by <paramref name="deadline"/>, or else lets that time come.</summary>
    public static bool RunNext(long deadline)
    {
        Work? work = first;
        if (timer != null && timer.Due <= deadline && (work == null || timer.Due <= Now))
        {
            (work, timer) = (timer, null);
            SkipTo(work.Due);
        }
        else if (work == null)
        {
            if (deadline == long.MaxValue) Faults.Unsupported("Stackmark runs one thread, and it waits for something that nothing is left to do.");
            SkipTo(deadline);
            return false;
        }
        else
        {
            first = work.Next;
        }
        work.Run();
        return deadline == long.MaxValue || Now < deadline;
    }

    public static void SkipTo(long time) => Skipped += Math.Max(0, time - Now);

    /// <summary>Runs a callback as a thread of the pool would: in no context, and with nothing to catch what it throws.</summary>
    public static void RunApart<T>(Action<T> callback, T state)
    {
        Thread thread = Thread.CurrentThread;
        var saved = (thread._executionContext, thread._synchronizationContext, thread._isThreadPool, Task.t_currentTask);
        (thread._executionContext, thread._synchronizationContext, thread._isThreadPool, Task.t_currentTask) = (null, null, true, null);
        try
        {
            callback(state);
        }
        catch (Exception exception) when (Exceptions.Unhandled(exception))
        {
        }
        (thread._executionContext, thread._synchronizationContext, thread._isThreadPool, Task.t_currentTask) = saved;
    }
}
