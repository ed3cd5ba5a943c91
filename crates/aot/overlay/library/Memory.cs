using System;
using System.Buffers;
using System.Numerics;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace Stackmark;

/// <summary>Copies and clears bytes. Wasm's own instructions call into the engine, which short runs do not repay.</summary>
[Replaces("System.SpanHelpers")]
static unsafe class Bytes
{
    static uint AddressOf(ref byte place) => (uint)Unsafe.AsPointer(ref place);

    /// <summary>Copies the first and the last <typeparamref name="T"/>, reading both before it writes.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    static void CopyEnds<T>(uint to, uint from, uint length) where T : unmanaged
    {
        uint last = length - (uint)sizeof(T);
        (Machine.At<T>(to), Machine.At<T>(to + last)) = (Machine.At<T>(from), Machine.At<T>(from + last));
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void Memmove(ref byte destination, ref byte source, nuint count)
    {
        uint to = AddressOf(ref destination), from = AddressOf(ref source), length = (uint)count;
        if (length > 32)
        {
            Machine.Copy(to, from, length);
        }
        else if (length > 16)
        {
            (ulong second, ulong third) = (Machine.At<ulong>(from + 8), Machine.At<ulong>(from + length - 16));
            CopyEnds<ulong>(to, from, length);
            (Machine.At<ulong>(to + 8), Machine.At<ulong>(to + length - 16)) = (second, third);
        }
        else if (length >= 8) CopyEnds<ulong>(to, from, length);
        else if (length >= 4) CopyEnds<uint>(to, from, length);
        else if (length >= 2) CopyEnds<ushort>(to, from, length);
        else if (length == 1) destination = source;
    }

    public static void ClearWithoutReferences(ref byte start, nuint length) => Machine.Fill(AddressOf(ref start), 0, (uint)length);
    public static void ClearWithReferences(ref nint start, nuint count) => ClearWithoutReferences(ref Unsafe.As<nint, byte>(ref start), 8 * count);
    public static void Fill(ref byte start, byte value, nuint length) => Machine.Fill(AddressOf(ref start), value, (uint)length);
}

[Replaces("System.Buffer")]
static class Buffers
{
    public static void BulkMoveWithWriteBarrier(ref byte to, ref byte from, nuint length) => Bytes.Memmove(ref to, ref from, length);
}

/// <summary>The shared pool keeps one array of each power of two.</summary>
[Replaces("System.Buffers.ArrayPool`1")]
static class ArrayPools
{
    public static ArrayPool<T> get_Shared<T>() => Shelf<T>.Instance ??= new Shelf<T>();

    sealed class Shelf<T> : ArrayPool<T>
    {
        const int Least = 16, Largest = 1 << 20;

        public static Shelf<T>? Instance;
        readonly T[]?[] kept = new T[21][];

        public override T[] Rent(int minimumLength)
        {
            ArgumentOutOfRangeException.ThrowIfNegative(minimumLength);
            if (minimumLength == 0) return [];
            if (minimumLength > Largest) return new T[minimumLength];
            int power = BitOperations.Log2((uint)Math.Max(minimumLength, Least) - 1) + 1;
            T[] array = kept[power] ?? new T[1 << power];
            kept[power] = null;
            return array;
        }

        public override void Return(T[] array, bool clearArray)
        {
            ArgumentNullException.ThrowIfNull(array);
            if (clearArray) Array.Clear(array);
            if (array.Length <= Largest && BitOperations.IsPow2(array.Length)) kept[BitOperations.Log2((uint)array.Length)] = array;
        }
    }
}

/// <summary>Native memory is an array that a handle keeps. The handle and the size lie before the user's bytes.</summary>
[Replaces("System.Runtime.InteropServices.NativeMemory")]
static unsafe class Native
{
    const uint Prefix = 16;

    public static void* AlignedAlloc(nuint size, nuint alignment)
    {
        if (!BitOperations.IsPow2(alignment)) throw new ArgumentException(SR.Argument_AlignmentMustBePow2);
        if (size > int.MaxValue || alignment > int.MaxValue) throw new OutOfMemoryException();
        var array = new byte[size + alignment + Prefix];
        var start = (nuint*)((Machine.Address(array) + Heap.Elements + Prefix + alignment - 1) & ~(alignment - 1));
        (start[-2], start[-1]) = ((nuint)Handles.InternalAlloc(array, GCHandleType.Pinned), size);
        return start;
    }

    public static void* AlignedRealloc(void* old, nuint size, nuint alignment)
    {
        void* start = AlignedAlloc(size, alignment);
        if (old != null) NativeMemory.Copy(old, start, Math.Min(size, ((nuint*)old)[-1]));
        Free(old);
        return start;
    }

    public static void Free(void* start)
    {
        if (start != null) Handles.InternalFree(((nint*)start)[-2]);
    }

    public static void AlignedFree(void* start) => Free(start);
    public static void* Alloc(nuint size) => AlignedAlloc(size, 16);
    public static void* AllocZeroed(nuint count, nuint size) => Alloc(NativeMemory.GetByteCount(count, size));
    public static void* Realloc(void* old, nuint size) => AlignedRealloc(old, size, 16);
}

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
