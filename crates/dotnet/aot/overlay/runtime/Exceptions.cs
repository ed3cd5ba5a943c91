using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace Stackmark;

/// <summary>
/// The first pass of an exception: it finds the <c>catch</c>, and runs filters while the stack is whole. Each clause
/// that it tries is told through a slot of its frame whether it takes the exception. The second pass is wasm's own.
/// A debugger finds these methods by name.
/// </summary>
static unsafe class Exceptions
{
    const int Aborted = 134;

    /// <summary>Whether the next throw goes on from an earlier one, as that of an <c>await</c> does.</summary>
    public static bool Resumes;

    [StructLayout(LayoutKind.Sequential)]
    readonly struct Clause
    {
        public readonly uint Next, Type, Filter, Slot;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void Throw(object? exception)
    {
        if (exception == null) Faults.Null();
        if (!Resumes && exception is Exception fresh) (Traces.Of(fresh), fresh._stackTrace) = (0, null);
        Resumes = false;
        Dispatch(exception!);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void Rethrow(object exception) => Dispatch(exception);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Dispatch(object exception)
    {
        uint passed = 1;
        // An exception cannot unwind the host's own frames.
        for (var frames = new Frames(Machine.StackPointer); frames.MoveNext() && !frames.IsPastHost; passed++)
        {
            for (uint address = frames.Clause; address != 0; address = Machine.At<Clause>(address).Next)
            {
                Clause clause = Machine.At<Clause>(address);
                bool takes = clause.Filter == 0
                    ? Class.Extends(Machine.ClassOf(exception), clause.Type)
                    : Filter(clause.Filter, frames.Logical, exception);
                Machine.At<object?>(frames.Logical + clause.Slot) = takes ? exception : null;
                if (!takes) continue;
                if (exception is Exception caught) Traces.Of(caught) = Wasi.Trace((uint)Traces.Of(caught), passed);
                // Through a pointer, so that only a program that prints stack traces has the code for them.
                var record = (delegate*<Exception, uint, void>)Machine.At<uint>(Machine.FrameNames);
                if (record != null && exception is Exception recorded) record(recorded, passed);
                Machine.Raise();
            }
        }
        Unhandled(exception);
    }

    /// <summary>A filter that throws says no.</summary>
    [MethodImpl(MethodImplOptions.NoInlining)]
    static bool Filter(uint filter, uint frame, object exception)
    {
        try
        {
            return Machine.CallFilter(filter, frame, exception);
        }
        catch
        {
            return false;
        }
    }

    /// <summary>Ends the program. It never returns, but a filter can call it.</summary>
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static bool Unhandled(object exception)
    {
        Pages.ReleaseReserve();
        string report = "Unhandled exception. ";
        for (var cause = exception as Exception; cause != null; cause = cause.InnerException)
        {
            string message = cause.Message;
            Wasi.Trace((uint)Traces.Of(cause), 0);
            report += TypeNames.Of(Machine.ClassOf(cause)) + (string.IsNullOrEmpty(message) ? "" : ": " + message);
            report += cause.InnerException == null ? "\n" : "\n ---> ";
        }
        Abort(report);
        return false;
    }

    public static void Abort(string report)
    {
        Wasi.Write(Wasi.Error, Utf8.Encode(report));
        Wasi.Exit(Aborted);
    }
}
