namespace Stackmark;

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
