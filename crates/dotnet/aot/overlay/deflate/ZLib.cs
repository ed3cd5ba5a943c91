using System;
using System.Runtime.InteropServices;

namespace Stackmark;

/// <summary>The class library's <c>ZStream</c>: what is left of a call's input and output.</summary>
[StructLayout(LayoutKind.Sequential)]
unsafe struct ZStream
{
    public byte* Input, Output;
    public nint Message, State;
    public uint InputLeft, OutputLeft;
}

/// <summary>What is around the compressed blocks: nothing, RFC 1950's frame or RFC 1952's.</summary>
enum Framing { Raw, ZLib, GZip }

/// <summary>The functions of zlib that the streams of <c>System.IO.Compression</c> call.</summary>
[Replaces("Interop+ZLib")]
static unsafe class ZLib
{
    public const int Ok = 0, StreamEnd = 1, DataError = -3, NoProgress = -5;
    public const int NoFlush = 0, Finish = 4;

    public static int DeflateInit2_(ZStream* stream, int level, int method, int windowBits, int memory, int strategy) =>
        Attach(stream, new Deflater(FramingOf(windowBits), level));

    public static int InflateInit2_(ZStream* stream, int windowBits) => Attach(stream, new Inflater(FramingOf(windowBits)));
    public static int Deflate(ZStream* stream, int flush) => ((Deflater)Handles.InternalGet(stream->State)!).Run(stream, flush);
    public static int Inflate(ZStream* stream, int flush) => ((Inflater)Handles.InternalGet(stream->State)!).Run(stream);
    public static int InflateEnd(ZStream* stream) => DeflateEnd(stream);

    public static int InflateReset2_(ZStream* stream, int windowBits)
    {
        InflateEnd(stream);
        return InflateInit2_(stream, windowBits);
    }

    public static int DeflateEnd(ZStream* stream)
    {
        Handles.InternalFree(stream->State);
        return Ok;
    }

    public static uint crc32(uint crc, byte* data, int length) => Checksum.Crc(crc, new ReadOnlySpan<byte>(data, length));

    static Framing FramingOf(int windowBits) => windowBits < 0 ? Framing.Raw : windowBits < 16 ? Framing.ZLib : Framing.GZip;

    static int Attach(ZStream* stream, object state)
    {
        stream->State = Handles.InternalAlloc(state, GCHandleType.Normal);
        return Ok;
    }
}

/// <summary>What a frame's trailer says of the uncompressed bytes.</summary>
struct Checksum(Framing framing)
{
    static uint[]? crcOfByte;

    uint sum = framing == Framing.ZLib ? 1u : 0u, length;

    public readonly int TrailerSize => framing switch { Framing.Raw => 0, Framing.ZLib => 4, _ => 8 };

    /// <summary>The trailer's bytes, the first one lowest.</summary>
    public readonly ulong Trailer =>
        framing == Framing.ZLib ? System.Buffers.Binary.BinaryPrimitives.ReverseEndianness(sum) : sum | (ulong)length << 32;

    public void Add(ReadOnlySpan<byte> data)
    {
        length += (uint)data.Length;
        if (framing == Framing.GZip) sum = Crc(sum, data);
        if (framing == Framing.ZLib) sum = Adler(sum, data);
    }

    public static uint Crc(uint crc, ReadOnlySpan<byte> data)
    {
        uint[] table = crcOfByte ??= CrcTable();
        crc = ~crc;
        foreach (byte value in data) crc = table[(byte)crc ^ value] ^ crc >> 8;
        return ~crc;
    }

    static uint Adler(uint adler, ReadOnlySpan<byte> data)
    {
        const uint Prime = 65521;
        uint low = adler & 0xFFFF, high = adler >> 16;
        foreach (byte value in data)
        {
            low = (low + value) % Prime;
            high = (high + low) % Prime;
        }
        return high << 16 | low;
    }

    static uint[] CrcTable()
    {
        var table = new uint[256];
        for (uint value = 0; value < 256; value++)
        {
            uint crc = value;
            for (int bit = 0; bit < 8; bit++) crc = crc >> 1 ^ (crc & 1) * 0xEDB88320;
            table[value] = crc;
        }
        return table;
    }
}
