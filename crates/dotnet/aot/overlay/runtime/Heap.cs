using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace Stackmark;

/// <summary>
/// Allocates objects. A page holds blocks of one size, and each size takes its blocks in order from a run of free ones.
/// A free block is all zeros, but for the links in the first of a run, so its class is 0.
/// </summary>
static class Heap
{
    public const uint Header = 8, Length = 8, Elements = 16;
    const uint LeastBlock = 16, LargestExact = 256, LargestObject = 1u << 31, LongestString = 0x3FFF_FFDF;

    /// <summary>
    /// A collection takes time for what survives it, so a multiple of that is allocated before the next, within these
    /// limits. Past the upper one, the heap may only double.
    /// </summary>
    const uint LeastBudget = 4 << 20, AmpleBudget = 16 << 20, BudgetPerSurvivor = 16;

    /// <summary>The free blocks of one size.</summary>
    struct Space
    {
        public uint Cursor, Limit;

        /// <summary>A further run. It holds the next at 8, and its own end at 12.</summary>
        public uint Runs;
    }

    /// <summary>One for each multiple of 8 up to <see cref="LargestExact"/>, then one for each count of blocks a page.</summary>
    [StructLayout(LayoutKind.Sequential, Size = 12 * SpaceCount)]
    struct Spaces { public Space First; }
    const int SpaceCount = (int)(LargestExact / 8 + Page.Room / LargestExact + 1);

    static Spaces spaces;
    static uint spent;
    static OutOfMemoryException? exhausted;

    /// <summary>How many collections have started. A debugger reads it to know that a reference may have gone stale.</summary>
    public static int Collections;

    /// <summary>The bytes that the last collection left in use, and all that were handed out before it.</summary>
    static ulong survived, retired;

    static ulong Budget => Math.Max(Math.Max(LeastBudget, survived), Math.Min(BudgetPerSurvivor * survived, AmpleBudget));

    public static ulong InUse => survived + spent;
    public static ulong Allocated => retired + spent;

    public static void Prepare()
    {
        Pages.Prepare();
        exhausted = new OutOfMemoryException();
    }

    /// <summary>Inlined, its size is a constant, and what is left is a test and two stores.</summary>
    public static object New(uint type, uint size) => Machine.Object(Allocate(type, size));

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static object NewVector(uint type, nint length, uint elementSize)
    {
        if ((nuint)length > (nuint)Array.MaxLength) Refuse(length);
        return Machine.Object(AllocateElements(type, Elements, (uint)length, elementSize));
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static string NewString(nint length)
    {
        if ((nuint)length > LongestString) throw exhausted!;
        uint type = Machine.Address(typeof(string));
        return Unsafe.As<string>(Machine.Object(AllocateElements(type, Length + 4 + sizeof(char), (uint)length, sizeof(char))));
    }

    /// <summary>An array with a rank, from its lengths. With twice as many numbers, a lower bound is before each.</summary>
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static object NewArray(uint type, uint numbers, uint count)
    {
        uint rank = Class.At(type).Count, stride = 4 * count / rank;
        ulong total = 1;
        for (uint dimension = 1; dimension <= rank; dimension++)
        {
            int length = Machine.At<int>(numbers + stride * dimension - 4);
            total = Math.Min(total * (uint)length, uint.MaxValue);
            if (length < 0) Refuse(length);
        }
        if (total > (ulong)Array.MaxLength) Refuse((nint)total);
        uint array = AllocateElements(type, Class.At(type).Size, (uint)total, Class.At(type).ElementSize);
        for (uint dimension = 0; dimension < rank; dimension++, numbers += stride)
        {
            Machine.At<int>(array + Elements + 4 * dimension) = Machine.At<int>(numbers + stride - 4);
            Machine.At<int>(array + Elements + 4 * (rank + dimension)) = stride == 8 ? Machine.At<int>(numbers) : 0;
        }
        return Machine.Object(array);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static object Clone(object original)
    {
        uint type = Machine.ClassOf(original), size = Class.At(type).Size;
        if (Class.At(type).HasElements) size += Machine.At<uint>(Machine.Address(original) + Length) * Class.At(type).ElementSize;
        uint copy = Allocate(type, size + 1);
        Machine.Copy(copy + Header, Machine.Address(original) + Header, size - Header);
        return Machine.Object(copy);
    }

    static void Refuse(nint length) =>
        throw (length < 0 ? new OverflowException() : new OutOfMemoryException("Array dimensions exceeded supported range."));

    /// <summary>A spare byte keeps a reference just past the last element inside the block.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    static uint AllocateElements(uint type, uint start, uint length, uint elementSize)
    {
        uint block = Allocate(type, (uint)Math.Min(start + (ulong)length * elementSize + 1, LargestObject));
        Machine.At<uint>(block + Length) = length;
        return block;
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    static uint Allocate(uint type, uint size)
    {
        size = size < LeastBlock ? LeastBlock : (size + 7) & ~7u;
        if (size <= LargestExact && !Machine.CollectsAlways)
        {
            ref Space space = ref Unsafe.Add(ref spaces.First, size / 8);
            uint block = space.Cursor;
            if (block != space.Limit)
            {
                space.Cursor = block + size;
                Machine.At<uint>(block) = type;
                return block;
            }
        }
        return AllocateSlowly(type, size);
    }

    static ref Space SpaceOf(uint size) =>
        ref Unsafe.Add(ref spaces.First, size <= LargestExact ? size / 8 : LargestExact / 8 + Page.Room / size);

    [Rare, MethodImpl(MethodImplOptions.NoInlining)]
    static uint AllocateSlowly(uint type, uint size)
    {
        if (size > LargestExact && size <= Page.Room) size = Page.Room / (Page.Room / size) & ~7u;
        bool isDue = Machine.CollectsAlways || spent >= Budget;
        uint block = isDue ? 0 : TakeBlock(size);
        if (block == 0)
        {
            Collect();
            block = TakeBlock(size);
            if (block == 0) throw exhausted!;
        }
        Machine.At<uint>(block) = type;
        return block;
    }

    static uint TakeBlock(uint size)
    {
        if (size > Page.Room)
        {
            uint first = Pages.Take(size);
            if (first == 0) return 0;
            spent += size;
            return first + Page.HeaderSize;
        }
        ref Space space = ref SpaceOf(size);
        if (space.Cursor == space.Limit)
        {
            if (space.Runs == 0)
            {
                uint page = Pages.Take(size);
                if (page == 0) return 0;
                AddRun(size, page + Page.HeaderSize, page + Page.HeaderSize + Page.Room / size * size);
            }
            uint run = space.Runs;
            (space.Cursor, space.Runs, space.Limit) = (run, Machine.At<uint>(run + 8), Machine.At<uint>(run + 12));
            Machine.At<ulong>(run + 8) = 0;
            spent += space.Limit - run;
        }
        space.Cursor += size;
        return space.Cursor - size;
    }

    /// <summary>Takes in cleared blocks.</summary>
    public static void AddRun(uint size, uint start, uint end)
    {
        ref Space space = ref SpaceOf(size);
        Machine.At<uint>(start + 8) = space.Runs;
        Machine.At<uint>(start + 12) = end;
        space.Runs = start;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void Collect()
    {
        Collections++;
        spaces = default;
        retired += spent;
        spent = 0;
        survived = Collector.Run(Machine.StackPointer);
    }
}
