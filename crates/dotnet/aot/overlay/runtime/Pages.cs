using System.Runtime.InteropServices;

namespace Stackmark;

/// <summary>The start of a page of equal blocks, or of a run of pages that holds one large block.</summary>
[StructLayout(LayoutKind.Explicit, Size = (int)HeaderSize)]
struct Page
{
    public const uint Size = 32 << 10, HeaderSize = MarksSize + 16, Room = Size - HeaderSize;

    /// <summary>A page opens with a mark bit for each 8 bytes of it, so that a bit tells where its block starts.</summary>
    public const uint MarksSize = Size / 8 / 8;

    [FieldOffset((int)MarksSize)] public uint BlockSize;
    [FieldOffset((int)MarksSize + 4)] public uint PageCount;

    public static ref Page At(uint address) => ref Machine.At<Page>(address);
}

/// <summary>Hands out the pages of the heap, and finds the one that an address is in.</summary>
static class Pages
{
    /// <summary>The heap ends here, which leaves the rest of 2 GiB to the collector's stack.</summary>
    const uint Ceiling = 1536 << 20;
    const uint Reserve = 16 << 20, WasmPage = 64 << 10;

    /// <summary>Two bytes for each page: 0 if it is free, and otherwise 1 more than its distance from its header.</summary>
    static uint table;

    /// <summary>No page below this is free.</summary>
    static uint lowestFree;
    static uint limit;

    /// <summary>The pages that have ever been used.</summary>
    public static uint Start, End;

    public static void Prepare()
    {
        table = Directory.Current.FirstFreeAddress;
        End = lowestFree = Start = (table + 2 * (Ceiling / Page.Size) + Page.Size - 1) & ~(Page.Size - 1);
        limit = Ceiling - Reserve;
        if (!Reach(Start)) Machine.Trap();
    }

    /// <summary>Makes room for reporting that memory has run out.</summary>
    public static void ReleaseReserve() => limit = Ceiling;

    /// <summary>Grows memory to an address.</summary>
    public static bool Reach(uint end)
    {
        uint wanted = (end + WasmPage - 1) / WasmPage;
        return wanted <= Machine.Pages || Machine.Grow(wanted - Machine.Pages + 15) >= 0;
    }

    static ref ushort Entry(uint page) => ref Machine.At<ushort>(table + 2 * (page / Page.Size));

    /// <summary>The header of the used page that an address of the heap is in, or 0.</summary>
    public static uint Holding(uint address)
    {
        uint entry = Entry(address);
        return entry == 0 ? 0 : (address & ~(Page.Size - 1)) - (entry - 1) * Page.Size;
    }

    /// <summary>The lowest run of free pages that has room for a block, cleared. It is 0 if there is none.</summary>
    public static uint Take(uint blockSize)
    {
        uint count = (blockSize + Page.HeaderSize + Page.Size - 1) / Page.Size, size = count * Page.Size;
        while (lowestFree < End && Entry(lowestFree) != 0) lowestFree += Page.Size;
        uint first = lowestFree;
        for (uint page = first; page < End && page - first < size; page += Page.Size)
        {
            if (Entry(page) != 0) first = page + Page.Size;
        }
        if ((ulong)first + size > limit || !Reach(first + size)) return 0;
        if (first + size > End) End = first + size;
        for (uint index = 0; index < count; index++) Entry(first + index * Page.Size) = (ushort)(index + 1);
        Machine.Fill(first, 0, size);
        Page.At(first).BlockSize = blockSize;
        Page.At(first).PageCount = count;
        return first;
    }

    public static void Free(uint first)
    {
        for (uint index = 0; index < Page.At(first).PageCount; index++) Entry(first + index * Page.Size) = 0;
        if (first < lowestFree) lowestFree = first;
    }
}
