using System;
using System.Numerics;
using System.Runtime.InteropServices;

namespace Stackmark;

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
