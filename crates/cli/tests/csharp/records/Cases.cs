// One method for each shape of frame and each kind of variable record. Only those named Optimized are optimized at -O2.
using System;
using System.Runtime.CompilerServices;
using static System.Runtime.CompilerServices.MethodImplOptions;

sealed class Marker(int value)
{
    public int Value = value;
}

static unsafe class Cases
{
    static int visits;

    [MethodImpl(NoInlining)]
    static int OptimizedTrackedVariables(int left, int right)
    {
        int sum = left + right;
        int difference = left - right;
        if (sum < 0)
        {
            int raised = Add(sum, right);
            return Add(raised, left) * right;
        }
        return Add(sum, left);
    }

    [MethodImpl(NoInlining | NoOptimization)]
    static double AddDoubles(double left, double right) => left + right;

    [MethodImpl(NoInlining | NoOptimization)]
    static int LeafFrameLocal(int seed)
    {
        int cell = seed + 1;
        return cell * 2;
    }

    [MethodImpl(NoInlining | NoOptimization)]
    static int CallingRoot(int index) => Add(index, visits);

    [MethodImpl(NoInlining | NoOptimization)]
    static int LocallocFrameLocal(int count)
    {
        int* cells = stackalloc int[count];
        *cells = count;
        return *cells;
    }

    [MethodImpl(NoInlining | NoOptimization)]
    static int SumWithFinally(int index)
    {
        int result = index;
        try { result++; } finally { visits += result; }
        return result;
    }

    [MethodImpl(NoInlining | NoOptimization)]
    static int LocallocAcrossFinally(int count)
    {
        int* cells = stackalloc int[count];
        try { *cells = count; } finally { GC.Collect(); }
        return *cells;
    }

    [MethodImpl(NoInlining | NoOptimization)]
    static int GcLocalAcrossFinally(int value)
    {
        var marker = Make(value);
        try { visits++; } finally { GC.Collect(); }
        return marker.Value;
    }

    [MethodImpl(NoInlining | NoOptimization)]
    static int GcSlotIdentity()
    {
        Marker low = Make(17), high = Make(29), none = null;
        GC.Collect();
        return Read(low) * 100 + Read(high) + Read(none);
    }

    [MethodImpl(NoInlining | NoOptimization)]
    static void LexicalScopes(int seed)
    {
        { int first = seed; visits += first; }
        { int second = seed; visits += second; }
    }

    [MethodImpl(NoInlining)]
    static int Add(int left, int right) => left + right;

    [MethodImpl(NoInlining)]
    static Marker Make(int value) => new(value);

    [MethodImpl(NoInlining)]
    static int Read(Marker marker) => marker?.Value ?? 0;

    [MethodImpl(NoInlining)]
    static int OptimizedNull()
    {
        Marker low = Make(17), none = null;
        GC.Collect();
        return Read(low) + Read(none);
    }

    [MethodImpl(NoInlining)]
    static ulong OptimizedVector(ulong seed)
    {
        var pair = System.Runtime.Intrinsics.Vector128.Create(seed + 1, seed * 3);
        Add(1, 2);
        return pair[0] * pair[1];
    }

    static int Main(string[] arguments)
    {
        int one = arguments.Length + 1;
        LexicalScopes(one);
        int sum = OptimizedTrackedVariables(one, 2) + (int)AddDoubles(0.5, 1.5) + LeafFrameLocal(one) + CallingRoot(one);
        sum += LocallocFrameLocal(2) + SumWithFinally(3) + LocallocAcrossFinally(4) + GcLocalAcrossFinally(5);
        return sum == 28 && GcSlotIdentity() == 1729 && OptimizedNull() == 17 && OptimizedVector((ulong)one) == 6 ? 0 : 1;
    }
}
