using System;
using System.Threading;

namespace Stackmark;

/// <summary>A lock is never contended, so it only counts. The count is in the low bits of an object's second word.</summary>
[Replaces("System.Threading.Monitor")]
static class Monitors
{
    public const int CountBits = 6;
    const uint Full = (1 << CountBits) - 1;

    sealed class Waiter(object target, Waiter? outer)
    {
        public readonly object Target = target;
        public readonly Waiter? Outer = outer;
        public bool IsPulsed;
    }

    /// <summary>How many entries of any lock, a <see cref="Lock"/> included, have not been left.</summary>
    public static int Held;

    static Waiter? innermost;

    /// <summary>The entries of locks whose own count was full.</summary>
    static int excess;

    public static ref uint Word(object target)
    {
        ArgumentNullException.ThrowIfNull(target, null);
        return ref Machine.At<uint>(Machine.Address(target) + 4);
    }

    static void Require(object target)
    {
        if (!IsEntered(target)) throw new SynchronizationLockException();
    }

    public static bool IsEntered(object target) => (Word(target) & Full) != 0;

    public static void Enter(object target)
    {
        ref uint word = ref Word(target);
        if ((word & Full) == Full) excess++;
        else word++;
        Held++;
    }

    public static void Exit(object target)
    {
        Require(target);
        ref uint word = ref Word(target);
        if ((word & Full) == Full && excess > 0) excess--;
        else word--;
        Held--;
    }

    public static void Enter(object target, ref bool isTaken) => isTaken = TryEnter(target);
    public static void TryEnter(object target, ref bool isTaken) => isTaken = TryEnter(target);
    public static void TryEnter(object target, int milliseconds, ref bool isTaken) => isTaken = TryEnter(target);
    public static bool TryEnter(object target, int milliseconds) => TryEnter(target);

    public static bool TryEnter(object target)
    {
        Enter(target);
        return true;
    }

    public static bool Wait(object target, int milliseconds)
    {
        Require(target);
        uint count = Word(target) & Full;
        Word(target) -= count;
        Held -= (int)count;
        Waiter waiter = innermost = new Waiter(target, innermost);
        try
        {
            for (long deadline = Scheduler.After(milliseconds); !waiter.IsPulsed && Scheduler.RunNext(deadline);) { }
            return waiter.IsPulsed;
        }
        finally
        {
            innermost = waiter.Outer;
            Word(target) |= count;
            Held += (int)count;
        }
    }

    public static void Pulse(object target) => PulseAll(target);

    public static void PulseAll(object target)
    {
        Require(target);
        for (Waiter? waiter = innermost; waiter != null; waiter = waiter.Outer) waiter.IsPulsed |= waiter.Target == target;
    }
}

[Replaces("System.Threading.Lock")]
static class Locks
{
    public static void Construct(Lock self) { }
    public static void Construct(Lock self, bool usesTrivialWaits) { }

    public static Lock.ThreadId TryEnter_Inlined(Lock self, int milliseconds)
    {
        self._recursionCount++;
        Monitors.Held++;
        self._owningThreadId = LockOwner.Current_NoInitialize.Id;
        return LockOwner.Current_NoInitialize;
    }

    public static bool get_IsHeldByCurrentThread(Lock self) => self._recursionCount != 0;

    public static void ExitImpl(Lock self)
    {
        if (--self._recursionCount == 0) self._owningThreadId = 0;
        Monitors.Held--;
    }
}

[Replaces("System.Threading.Lock+ThreadId")]
static class LockOwner
{
    public static Lock.ThreadId Current_NoInitialize => new(1);
}
