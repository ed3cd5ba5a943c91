using System.Runtime.CompilerServices;

namespace Stackmark;

/// <summary>There is one generation.</summary>
[Replaces("System.GC")]
static class Garbage
{
    public static void _Collect(int generation, int mode, bool isLowOnMemory) => Heap.Collect();
    public static long GetTotalMemory() => (long)Heap.InUse;
    public static long GetAllocatedBytesForCurrentThread() => (long)Heap.Allocated;
    public static long GetTotalAllocatedBytes(bool isPrecise) => (long)Heap.Allocated;
    public static int _CollectionCount(int generation, int special) => Heap.Collections;
    public static int GetMaxGeneration() => 0;
    public static int GetGenerationInternal(object target) => 0;
    public static void AddMemoryPressure(long bytes) { }
    public static void RemoveMemoryPressure(long bytes) { }
    public static T[] AllocateUninitializedArray<T>(int length, bool isPinned) => new T[length];
    public static T[] AllocateArray<T>(int length, bool isPinned) => new T[length];

    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.NoOptimization)]
    public static void KeepAlive(object? target) { }
}
