using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace Stackmark;

/// <summary>
/// The first pass of an exception: it finds the <c>catch</c>, and runs filters while the stack is whole. Each clause
/// that it tries is told through a slot of its frame whether it takes the exception. The second pass is wasm's own.
/// A debugger finds these methods by name.
/// </summary>
static class Exceptions
{
    const int Aborted = 134;

    [StructLayout(LayoutKind.Sequential)]
    readonly struct Clause
    {
        public readonly uint Next, Type, Filter, Slot;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void Throw(object? exception)
    {
        if (exception == null) Faults.Null();
        Dispatch(exception!);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void Rethrow(object exception) => Dispatch(exception);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Dispatch(object exception)
    {
        for (var frames = new Frames(Machine.StackPointer); frames.MoveNext();)
        {
            // A filter that throws says no.
            if (frames.LeftFilter) Machine.Raise();
            for (uint address = frames.Clause; address != 0; address = Machine.At<Clause>(address).Next)
            {
                Clause clause = Machine.At<Clause>(address);
                bool takes = clause.Filter == 0
                    ? Class.Extends(Machine.ClassOf(exception), clause.Type)
                    : Machine.CallFilter(clause.Filter, frames.Logical, exception);
                Machine.At<object?>(frames.Logical + clause.Slot) = takes ? exception : null;
                if (takes) Machine.Raise();
            }
        }
        Unhandled(exception);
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
            report += TypeNames.Of(Machine.ClassOf(cause)) + (string.IsNullOrEmpty(message) ? "" : ": " + message);
            report += cause.InnerException == null ? "\n" : "\n ---> ";
        }
        Abort(report);
        return false;
    }

    public static void Abort(string report)
    {
        Wasi.Write(Wasi.Error, System.Text.Encoding.UTF8.GetBytes(report));
        Wasi.proc_exit(Aborted);
    }
}

/// <summary>The exceptions that the machine itself throws.</summary>
static class Faults
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void Null() => throw new NullReferenceException();

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void Bounds() => throw new IndexOutOfRangeException();

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void DivideByZero() => throw new DivideByZeroException();

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void Overflow() => throw new OverflowException();

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void Unsupported(string message) => throw new PlatformNotSupportedException(message);

    /// <summary>Caps the size of a <c>stackalloc</c> at one that is sure to overflow the stack, and so to trap.</summary>
    public static uint CheckStack(nuint size) => (uint)Math.Min(size, 1 << 30);
}
