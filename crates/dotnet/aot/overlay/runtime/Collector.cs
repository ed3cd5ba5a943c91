using System.Numerics;
using System.Runtime.CompilerServices;

namespace Stackmark;

/// <summary>
/// Marks and sweeps. The roots are the static fields and the slots that each frame's GC info lists. Nothing moves, and
/// what lies outside the heap (literals, descriptions, the stack) is neither marked nor looked into.
/// </summary>
static unsafe class Collector
{
    /// <summary>Marked objects whose references are yet to be followed, from the end of the heap up to here.</summary>
    static uint top, room;

    /// <summary>Settles weak and dependent handles once all else is marked. The first handle sets it.</summary>
    public static delegate*<void> SettleHandles;

    /// <summary>Gives the number of bytes that stay in use.</summary>
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static ulong Run(uint stackPointer)
    {
        top = room = Pages.End;
        for (uint entry = Machine.Roots; Machine.At<uint>(entry) != 0; entry += 4) Mark(Machine.At<uint>(Machine.At<uint>(entry)));
        for (var frames = new Frames(stackPointer); frames.MoveNext();)
        {
            if (!frames.IsFunclet) MarkSlots(frames.Address, new Bits(frames.GcInfo));
        }
        Trace();
        if (SettleHandles != null) SettleHandles();

        ulong survived = 0;
        for (uint page = Pages.Start; page < Pages.End; page += Page.Size)
        {
            if (Pages.Holding(page) == page) survived += Sweep(page);
        }
        return survived;
    }

    /// <summary>Reads the GC info that our compiler writes: a fat header, no safepoints, and only untracked slots.</summary>
    static void MarkSlots(uint frame, Bits info)
    {
        const uint Interior = 1;
        info.Take(11);
        info.Unsigned(6); // The code's length.
        info.Unsigned(3); // The frame register.
        info.Unsigned(4); // Safepoints.
        info.Unsigned(1); // Interruptible ranges.
        info.Take(1); // Registers.
        if (info.Take(1) == 0) return;
        info.Unsigned(5); // Tracked slots.
        uint offset = 0, flags = Interior;
        for (uint count = info.Unsigned(5); count > 0; count--)
        {
            info.Take(2); // The base, which is the frame.
            if (flags == 0)
            {
                offset += info.Unsigned(4);
            }
            else
            {
                offset = info.Unsigned(6);
                flags = info.Take(2);
            }
            uint target = Machine.At<uint>(frame + offset);
            Mark((flags & Interior) == 0 ? target : ObjectAround(target));
        }
    }

    static bool IsInHeap(uint address) => address - Pages.Start < Pages.End - Pages.Start;

    static uint ObjectAround(uint address)
    {
        uint page = IsInHeap(address) ? Pages.Holding(address) : 0;
        if (page == 0 || address - page < Page.HeaderSize) return 0;
        uint size = Page.At(page).BlockSize, block = address - (address - page - Page.HeaderSize) % size;
        bool isWhole = block + size <= page + Page.At(page).PageCount * Page.Size;
        return isWhole && Machine.At<uint>(block) != 0 ? block : 0;
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    static ref byte MarkByte(uint block) => ref Machine.At<byte>((block & ~(Page.Size - 1)) + block % Page.Size / 64);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    static int MarkBit(uint block) => 1 << (int)(block / 8 % 8);

    public static bool IsAlive(uint target) => !IsInHeap(target) || (MarkByte(target) & MarkBit(target)) != 0;

    public static void Mark(uint target)
    {
        if (target >= Pages.Start) top = Push(target, top);
    }

    /// <summary>Marks an object of the heap, and gives the new top of the stack.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    static uint Push(uint target, uint at)
    {
        if ((MarkByte(target) & MarkBit(target)) != 0) return at;
        MarkByte(target) |= (byte)MarkBit(target);
        if (at == room) GrowStack();
        Machine.At<uint>(at) = target;
        return at + 4;
    }

    [Rare, MethodImpl(MethodImplOptions.NoInlining)]
    static void GrowStack()
    {
        room += Page.Size;
        if (!Pages.Reach(room)) Machine.Trap();
    }

    /// <summary>Marks all that the marked objects lead to.</summary>
    public static void Trace()
    {
        uint heap = Pages.Start;
        for (uint at = top; at != Pages.End;)
        {
            at -= 4;
            uint target = Machine.At<uint>(at);
            ref readonly Class type = ref Class.At(Machine.At<uint>(target));
            uint offsets = type.References, count = 1, stride = 0;
            if (offsets == 0) continue;
            if (type.HasElements) (count, stride) = (Machine.At<uint>(target + Heap.Length), type.ElementSize);
            for (; count > 0; count--, target += stride)
            {
                for (uint entry = offsets, offset; (offset = Machine.At<uint>(entry)) != 0; entry += 4)
                {
                    uint held = Machine.At<uint>(target + offset);
                    if (held >= heap) at = Push(held, at);
                }
            }
        }
        top = Pages.End;
    }

    /// <summary>Gives a page's unmarked blocks back, clears its marks, and gives the size of the rest.</summary>
    static uint Sweep(uint page)
    {
        uint size = Page.At(page).BlockSize, kept = 0, unmarked = page + Page.HeaderSize;
        for (uint word = 0; word < Page.MarksSize; word += 8)
        {
            ulong marks = Machine.At<ulong>(page + word);
            if (marks == 0) continue;
            Machine.At<ulong>(page + word) = 0;
            for (; marks != 0; marks &= marks - 1)
            {
                uint block = page + 64 * word + 8 * (uint)BitOperations.TrailingZeroCount(marks);
                if (unmarked < block) Release(size, unmarked, block);
                unmarked = block + size;
                kept += size;
            }
        }
        uint end = page + Page.HeaderSize + Page.Room / size * size;
        if (kept == 0) Pages.Free(page);
        else if (unmarked < end) Release(size, unmarked, end);
        return kept;
    }

    static void Release(uint size, uint start, uint end)
    {
        // Wasm's own instruction calls into the engine, which a short run does not repay.
        if (end - start > 128) Machine.Fill(start, 0, end - start);
        else for (uint word = start; word < end; word += 8) Machine.At<ulong>(word) = 0;
        Heap.AddRun(size, start, end);
    }
}
