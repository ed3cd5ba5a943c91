using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace Stackmark;

/// <summary>
/// What the stubs of exports and imports call. Values cross one at a time, and the module always asks: it takes an
/// export's arguments and gives its result, and gives an import's arguments and takes its result. So the loader never
/// allocates or writes by itself, and the values that crossed are all that a replay needs.
/// </summary>
static class Boundary
{
    const string Loader = "stackmark:loader";
    const uint Characters = Heap.Length + 4;
    const long LargestSafeInteger = (1L << 53) - 1;

    [DllImport(Loader)] static extern double take_number();
    [DllImport(Loader)] static extern long take_long();

    /// <summary>The bytes of the next value if it is a block, and else 0. Null gives -1, and only that is taken.</summary>
    [DllImport(Loader)] static extern int take_size();
    [DllImport(Loader)] static extern void take_block(uint address, int size);
    [DllImport(Loader)] static extern void give_number(double number);
    [DllImport(Loader)] static extern void give_long(long bits);
    [DllImport(Loader)] static extern void give_null();

    /// <summary>The loader reads the block at the next <see cref="call"/>, or when the export returns.</summary>
    [DllImport(Loader)] static extern void give_block(uint address, int size);

    /// <summary>Describes the exception that is leaving the export or, at a greater depth, an inner one.</summary>
    [DllImport(Loader)] static extern void give_exception(int depth, uint name, int nameSize, uint message, int messageSize);

    /// <summary>Calls an import with what was given. If that throws, this gives 1, and the message is there to take.</summary>
    [DllImport(Loader)] static extern int call(int import);

    /// <summary>A host need not call <c>_initialize</c>, so every way in starts with this.</summary>
    public static void Prepare()
    {
        if (Pages.Start == 0) Heap.Prepare();
    }

    /// <summary>Runs an export for the loader, and tells whether an exception has left it.</summary>
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static unsafe bool RunExport(delegate*<void> body)
    {
        Prepare();
        try
        {
            body();
            return false;
        }
        catch (Exception exception) when (Describe(exception))
        {
            return true;
        }
    }

    /// <summary>As a filter, this runs while the stack is whole, for the loader's stack trace and for a debugger.</summary>
    [MethodImpl(MethodImplOptions.NoInlining)]
    static bool Describe(Exception? exception)
    {
        for (int depth = 0; exception != null; exception = exception.InnerException, depth++)
        {
            string name = TypeNames.Of(Machine.ClassOf(exception)), message = exception.Message ?? "";
            Wasi.Trace((uint)Traces.Of(exception), 0);
            give_exception(depth, Machine.Address(name) + Characters, 2 * name.Length, Machine.Address(message) + Characters, 2 * message.Length);
        }
        return true;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void CallImport<TException>(int import) where TException : Exception
    {
        uint outer = EnterHost(Machine.StackPointer);
        int hasThrown = call(import);
        LeaveHost(outer);
        if (hasThrown == 0) return;
        TException exception = Machine.Allocate<TException>();
        HostExceptions.Construct(exception, TakeString());
        throw exception;
    }

    /// <summary>Tells an export that the host may now call where the stack goes on. Gives what to pass on leaving.</summary>
    public static uint EnterHost(uint stackPointer)
    {
        uint outer = Directory.HostFrame;
        Directory.HostFrame = stackPointer;
        return outer;
    }

    public static void LeaveHost(uint outer) => Directory.HostFrame = outer;

    /// <summary>The loader has checked that the value fits.</summary>
    public static T Take<T>(bool isBig) where T : struct
    {
        if (typeof(T) == typeof(double)) return (T)(object)take_number();
        if (typeof(T) == typeof(float)) return (T)(object)(float)take_number();
        long bits = isBig ? take_long() : (long)take_number();
        return Unsafe.As<long, T>(ref bits);
    }

    public static T? TakeNullable<T>(bool isBig) where T : struct => take_size() < 0 ? null : Take<T>(isBig);

    public static string? TakeString()
    {
        int size = take_size();
        if (size < 0) return null;
        string text = size == 0 ? "" : Heap.NewString(size / 2);
        take_block(Machine.Address(text) + Characters, size);
        return text;
    }

    public static T[]? TakeArray<T>()
    {
        int size = take_size();
        if (size < 0) return null;
        var items = new T[size / Unsafe.SizeOf<T>()];
        take_block(Machine.Address(items) + Heap.Elements, size);
        return items;
    }

    /// <summary>It comes before any value is given, so that the loader is never left with half of some arguments.</summary>
    public static void CheckSafe<T>(T value)
    {
        long number = typeof(T) == typeof(long?) || typeof(T) == typeof(nint?) ? Unsafe.As<T, long?>(ref value) ?? 0 : Unsafe.As<T, long>(ref value);
        if (number is > LargestSafeInteger or < -LargestSafeInteger) Faults.Overflow();
    }

    public static void Give<T>(T value, bool isBig) where T : struct
    {
        if (typeof(T) == typeof(double)) give_number((double)(object)value);
        else if (typeof(T) == typeof(float)) give_number((float)(object)value);
        else if (isBig) give_long(Widen(value));
        else give_number(Widen(value));
    }

    static long Widen<T>(T value) where T : struct
    {
        if (typeof(T) == typeof(sbyte)) return (sbyte)(object)value;
        if (typeof(T) == typeof(short)) return (short)(object)value;
        if (typeof(T) == typeof(int)) return (int)(object)value;
        long bits = 0;
        Unsafe.As<long, T>(ref bits) = value;
        return bits;
    }

    public static void GiveNullable<T>(T? value, bool isBig) where T : struct
    {
        if (value.HasValue) Give(value.GetValueOrDefault(), isBig);
        else give_null();
    }

    public static void GiveString(string? text)
    {
        if (text == null) give_null();
        else give_block(Machine.Address(text) + Characters, 2 * text.Length);
    }

    public static void GiveArray<T>(T[]? items)
    {
        if (items == null) give_null();
        else give_block(Machine.Address(items) + Heap.Elements, items.Length * Unsafe.SizeOf<T>());
    }
}

/// <summary>The class library that is not for browsers has only a constructor that throws.</summary>
[Replaces("System.Runtime.InteropServices.JavaScript.JSException")]
static class HostExceptions
{
    const int AnyException = unchecked((int)0x80131500);

    public static void Construct(Exception self, string? message) => (self._message, self._HResult) = (message, AnyException);
}
