using System.Threading;
using System.Threading.Tasks;

namespace Stackmark;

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
