// Supplies metadata and a PDB for images whose tables and code the tests write themselves. Only the methods'
// parameters, locals and calls matter. A comment at the end of a line names that line for the tests.
using System;

public sealed class Marker(int value)
{
    public int Value = value;
}

public static unsafe class Records
{
    static int visits;

    public static int OptimizedTrackedVariables(int left, int right)
    {
        int sum = left + right;
        int difference = left - right;
        return sum < 0 ? sum * right : sum * difference;
    }

    public static double AddDoubles(double left, double right) => left + right;

    public static int LeafFrameLocal(int seed)
    {
        int cell = seed + 1;
        return *&cell * 2;
    }

    public static int LocallocFrameLocal(int count)
    {
        int* cells = stackalloc int[(count & 3) + 1];
        return cells[0];
    }

    public static int SumStaticData(int index) => index + visits++;

    public static int SumWithFinally(int index)
    {
        int result;
        try { result = index; } finally { visits++; }
        return result;
    }

    public static int GcLocalAcrossFinally(int value)
    {
        var marker = new Marker(value);
        int result;
        try { result = marker.Value; } finally { GC.Collect(); }
        return result;
    }

    public static int LocallocAcrossFinally(int count)
    {
        int length = (count & 3) + 1, result;
        int* cells = stackalloc int[length];
        try { result = cells[0]; } finally { GC.Collect(); }
        return result;
    }

    public static int GcSlotIdentity()
    {
        Marker low = new(17), high = new(29), none = null;
        int result = low.Value * 100 + high.Value;
        GC.KeepAlive(none);
        return result;
    }

    public static T Pick<T>(T first, ref T second) => first;
}

public static class Calls
{
    [System.Runtime.CompilerServices.MethodImpl(System.Runtime.CompilerServices.MethodImplOptions.NoInlining)]
    public static void Log() { }

    public static void Wrapper() => Log();

    public static void Twice()
    {
        Log(); // first
        Log(); // second
    }

    public static void ThroughWrapper()
    {
        Wrapper(); // wrapper
        Log(); // direct
    }

    public static void Fails(Exception error)
    {
        Log(); // before
        throw error; // throw
    }
}
