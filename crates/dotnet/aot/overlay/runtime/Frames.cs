using System.Runtime.InteropServices;

namespace Stackmark;

/// <summary>What the linker tells the running program.</summary>
[StructLayout(LayoutKind.Sequential)]
readonly struct Directory
{
    /// <summary>The address at which RVA 0 of the ReadyToRun image would be.</summary>
    public readonly uint Image;
    public readonly uint RuntimeFunctions;

    /// <summary>The table index of the first runtime function.</summary>
    public readonly uint FirstIndex;

    /// <summary>For each runtime function, 0 or a table of the innermost clause of each of its regions.</summary>
    public readonly uint ClauseTables;
    public readonly uint FirstFreeAddress;

    /// <summary>While an import runs that may call an export, the stack pointer of its caller, and otherwise 0.</summary>
    public static ref uint HostFrame => ref Machine.At<uint>(Machine.Directory + 20);

    public static ref readonly Directory Current => ref Machine.At<Directory>(Machine.Directory);
}

/// <summary>Walks the shadow stack by ReadyToRun's unwind data, from a frame to the bottom.</summary>
struct Frames(uint stackPointer)
{
    const uint AllocationMarker = 0, Transition = 1, TransitionSize = 16, FromHost = 1, RowSize = 8;

    uint next = stackPointer, row;

    /// <summary>The address of the current frame.</summary>
    public uint Address;

    /// <summary>Where the current function's GC info starts, unless it is a funclet.</summary>
    public uint GcInfo;
    public bool IsFunclet;

    /// <summary>Whether the host has frames between the first and the current one.</summary>
    public bool IsPastHost;

    /// <summary>The frame that holds the current method's variables.</summary>
    public readonly uint Logical => IsFunclet ? Machine.At<uint>(Address + 8) : Address;

    /// <summary>The innermost <c>catch</c> around the call that the current function is in, or 0.</summary>
    public readonly uint Clause
    {
        get
        {
            uint table = Machine.At<uint>(Directory.Current.ClauseTables + 4 * row);
            return table == 0 ? 0 : Machine.At<uint>(table + 4 * Machine.At<uint>(Address + 4));
        }
    }

    public bool MoveNext()
    {
        uint function;
        while ((function = Machine.At<uint>(next)) <= Transition)
        {
            uint link = Machine.At<uint>(next + 4);
            if (link == 0) return false;
            IsPastHost |= link == FromHost;
            next = function == AllocationMarker ? link : next + TransitionSize;
        }
        row = function - Directory.Current.FirstIndex;
        uint entry = Directory.Current.RuntimeFunctions + RowSize * row;
        IsFunclet = Machine.At<int>(entry) < 0;
        var unwind = new Bits(Directory.Current.Image + Machine.At<uint>(entry + 4));
        Address = next;
        next += unwind.Unsigned(7);
        unwind.Unsigned(7);
        GcInfo = unwind.Address;
        return true;
    }
}

/// <summary>Reads the bit streams of unwind data and GC info, least significant bit first.</summary>
struct Bits(uint start)
{
    uint position;

    public readonly uint Address => start + (position >> 3);

    public uint Take(int count)
    {
        uint bits = Machine.At<uint>(Address) >> (int)(position & 7);
        position += (uint)count;
        return bits & ((1u << count) - 1);
    }

    /// <summary>A number in chunks of this width, each followed by a bit that says whether more come.</summary>
    public uint Unsigned(int width)
    {
        for (uint number = 0, shift = 0; ; shift += (uint)width)
        {
            number |= Take(width) << (int)shift;
            if (Take(1) == 0) return number;
        }
    }
}
