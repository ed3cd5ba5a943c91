using System.Runtime.CompilerServices;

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
