using System;
using System.Diagnostics.Tracing;
using System.Threading;
using Microsoft.Win32.SafeHandles;

namespace Stackmark;

/// <summary>An event keeps its state where the system's handle would be.</summary>
[Replaces("System.Threading.EventWaitHandle")]
static class Events
{
    const nint Exists = 1, IsSet = 2, IsManual = 4;

    public static void CreateEventCore(EventWaitHandle self, bool isSet, EventResetMode mode) =>
        self.SafeWaitHandle = new SafeWaitHandle(Exists | (isSet ? IsSet : 0) | (mode == EventResetMode.ManualReset ? IsManual : 0), false);

    public static void CreateEventCore(EventWaitHandle self, bool isSet, EventResetMode mode, string? name, NamedWaitHandleOptionsInternal options, out bool isNew)
    {
        CreateEventCore(self, isSet, mode);
        isNew = true;
    }

    public static bool Set(EventWaitHandle self) => (State(self) |= IsSet) != 0;
    public static bool Set(SafeWaitHandle handle) => (handle.handle |= IsSet) != 0;
    public static bool Reset(EventWaitHandle self) => (State(self) &= ~IsSet) != 0;

    static ref nint State(WaitHandle self)
    {
        ObjectDisposedException.ThrowIf(self._waitHandle is not { IsClosed: false }, self);
        return ref self._waitHandle.handle;
    }

    public static bool Await(WaitHandle self, int milliseconds)
    {
        ref nint state = ref State(self);
        for (long deadline = Scheduler.After(milliseconds); (state & IsSet) == 0 && Scheduler.RunNext(deadline);) { }
        bool isSet = (state & IsSet) != 0;
        if ((state & IsManual) == 0) state &= ~IsSet;
        return isSet;
    }
}

[Replaces("System.Threading.WaitHandle")]
static class Waits
{
    public static bool WaitOneNoCheck(WaitHandle self, int milliseconds, bool isTrivial, object? associated, NativeRuntimeEventSource.WaitHandleWaitSourceMap source) =>
        Events.Await(self, milliseconds);
}

[Replaces("Microsoft.Win32.SafeHandles.SafeWaitHandle")]
static class WaitHandles
{
    public static bool ReleaseHandle(SafeWaitHandle self) => true;
}
