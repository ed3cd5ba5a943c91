using System;
using System.Collections.Generic;

namespace Stackmark;

/// <summary>Compresses a stream a block at a time, and writes each block in whichever of the three forms is shortest.</summary>
sealed unsafe class Deflater
{
    const int BlockSize = Codes.Window, HashBits = 15;

    /// <summary>A symbol and its extra bits. A match is two of these, and the second is of the distances' alphabet.</summary>
    readonly struct Token(int symbol, int extra = 0, int extraBits = 0, bool isDistance = false)
    {
        public readonly ushort Symbol = (ushort)symbol, Extra = (ushort)extra;
        public readonly byte ExtraBits = (byte)extraBits;
        public readonly bool IsDistance = isDistance;
    }

    /// <summary>How many earlier places are tried for a match. With none, blocks are stored.</summary>
    readonly int tries;

    /// <summary>The window's history up to <c>start</c>, and then the block up to <c>end</c>.</summary>
    readonly byte[] data = new byte[Codes.Window + BlockSize];
    int start, end;
    Checksum checksum;
    bool isFlushed, isFinished;

    readonly List<byte> output = [];
    int delivered, bitCount;
    ulong bits;

    public Deflater(Framing framing, int level)
    {
        tries = level switch { 0 => 0, 1 => 4, 9 => 512, _ => 32 };
        checksum = new(framing);
        ReadOnlySpan<byte> zlib = [0x78, 0x9C], gzip = [0x1F, 0x8B, 8, 0, 0, 0, 0, 0, 0, 3];
        foreach (byte value in framing == Framing.Raw ? default : framing == Framing.ZLib ? zlib : gzip) Put(value, 8);
    }

    public int Run(ZStream* stream, int flush)
    {
        (uint inputLeft, uint outputLeft) = (stream->InputLeft, stream->OutputLeft);
        while (Deliver(stream) && !isFinished)
        {
            if (stream->InputLeft > 0) Take(stream);
            else if (flush == ZLib.Finish) Finish();
            else if (flush != ZLib.NoFlush && !isFlushed) Flush();
            else break;
        }
        if (isFinished && output.Count == 0) return ZLib.StreamEnd;
        return inputLeft == stream->InputLeft && outputLeft == stream->OutputLeft ? ZLib.NoProgress : ZLib.Ok;
    }

    /// <summary>Hands over what has been written, and tells whether that was all.</summary>
    bool Deliver(ZStream* stream)
    {
        for (; delivered < output.Count; stream->OutputLeft--)
        {
            if (stream->OutputLeft == 0) return false;
            *stream->Output++ = output[delivered++];
        }
        output.Clear();
        delivered = 0;
        return true;
    }

    void Take(ZStream* stream)
    {
        if (end - start == BlockSize)
        {
            WriteBlock(isLast: false);
            return;
        }
        var taken = new ReadOnlySpan<byte>(stream->Input, (int)Math.Min(stream->InputLeft, (uint)(start + BlockSize - end)));
        taken.CopyTo(data.AsSpan(end));
        checksum.Add(taken);
        end += taken.Length;
        stream->Input += taken.Length;
        stream->InputLeft -= (uint)taken.Length;
        isFlushed = false;
    }

    /// <summary>An empty stored block ends on a whole byte, so that a reader gets all that came before it.</summary>
    void Flush()
    {
        if (end > start) WriteBlock(isLast: false);
        WriteStored(isLast: false);
        isFlushed = true;
    }

    void Finish()
    {
        WriteBlock(isLast: true);
        Put(0, -bitCount & 7);
        for (int index = 0; index < checksum.TrailerSize; index++) Put((byte)(checksum.Trailer >> 8 * index), 8);
        isFinished = true;
    }

    void WriteBlock(bool isLast)
    {
        if (tries == 0 || !TryWriteCoded(isLast)) WriteStored(isLast);
        int kept = Math.Min(end, Codes.Window);
        data.AsSpan(end - kept, kept).CopyTo(data);
        start = end = kept;
    }

    void WriteStored(bool isLast)
    {
        Put(isLast ? 1 : 0, 3);
        Put(0, -bitCount & 7);
        Put(end - start, 16);
        Put((end - start) ^ 0xFFFF, 16);
        for (int index = start; index < end; index++) output.Add(data[index]);
    }

    bool TryWriteCoded(bool isLast)
    {
        const int StoredHeaderBits = 32, DynamicHeaderBits = 14 + 19 * 3;
        List<Token> tokens = FindMatches();
        byte[] literals = Codes.Lengths(Counts(tokens, Codes.LiteralSymbols, false), Codes.LongestCode);
        byte[] distances = Codes.Lengths(Counts(tokens, Codes.DistanceSymbols, true), Codes.LongestCode);
        List<Token> header = Runs([.. literals, .. distances]);
        byte[] headerCode = Codes.Lengths(Counts(header, Codes.LengthOrder.Length, false), 7);
        var fixedCode = Codes.FixedLengths();

        int dynamicBits = DynamicHeaderBits + Size(header, headerCode, []) + Size(tokens, literals, distances);
        int fixedBits = Size(tokens, fixedCode.Literals, fixedCode.Distances);
        if (Math.Min(dynamicBits, fixedBits) >= 8 * (end - start) + StoredHeaderBits) return false;
        Put(isLast ? 1 : 0, 1);
        if (fixedBits <= dynamicBits)
        {
            Put(Codes.Fixed, 2);
            Write(tokens, fixedCode.Literals, fixedCode.Distances);
            return true;
        }
        Put(Codes.Dynamic, 2);
        Put(literals.Length - 257, 5);
        Put(distances.Length - 1, 5);
        Put(headerCode.Length - 4, 4);
        foreach (byte symbol in Codes.LengthOrder) Put(headerCode[symbol], 3);
        Write(header, headerCode, []);
        Write(tokens, literals, distances);
        return true;
    }

    /// <summary>Takes the longest match at each place, among earlier places whose first three bytes have the same hash.</summary>
    List<Token> FindMatches()
    {
        // Both hold a place plus one, so that 0 ends a chain.
        int[] latest = new int[1 << HashBits], earlier = new int[end];
        for (int place = 0; place + Codes.ShortestMatch <= end; place++)
        {
            uint hash = (uint)(data[place] | data[place + 1] << 8 | data[place + 2] << 16) * 2654435761 >> (32 - HashBits);
            (earlier[place], latest[hash]) = (latest[hash], place + 1);
        }

        var tokens = new List<Token>();
        for (int place = start; place < end;)
        {
            int longest = 0, distance = 0, limit = Math.Min(Codes.LongestMatch, end - place), left = tries;
            for (int other = earlier[place] - 1; other >= 0 && place - other <= Codes.Window && longest < limit && left-- > 0; other = earlier[other] - 1)
            {
                int length = 0;
                while (length < limit && data[other + length] == data[place + length]) length++;
                if (length > longest) (longest, distance) = (length, place - other);
            }
            if (longest < Codes.ShortestMatch)
            {
                tokens.Add(new Token(data[place++]));
                continue;
            }
            int lengthSymbol = Codes.LengthSymbol(longest), distanceSymbol = Codes.DistanceSymbol(distance);
            var (lengths, distances) = (Codes.Length(lengthSymbol), Codes.Distance(distanceSymbol));
            tokens.Add(new Token(lengthSymbol, longest - lengths.Least, lengths.ExtraBits));
            tokens.Add(new Token(distanceSymbol, distance - distances.Least, distances.ExtraBits, isDistance: true));
            place += longest;
        }
        tokens.Add(new Token(Codes.EndOfBlock));
        return tokens;
    }

    /// <summary>Code lengths as a dynamic block's header lists them, with runs of zeros as one symbol.</summary>
    static List<Token> Runs(byte[] lengths)
    {
        var tokens = new List<Token>();
        for (int index = 0; index < lengths.Length;)
        {
            int zeros = 0;
            while (zeros < 138 && index + zeros < lengths.Length && lengths[index + zeros] == 0) zeros++;
            tokens.Add(zeros >= 11 ? new(Codes.ManyZeros, zeros - 11, 7) : zeros >= 3 ? new(Codes.FewZeros, zeros - 3, 3) : new Token(lengths[index]));
            index += zeros >= 3 ? zeros : 1;
        }
        return tokens;
    }

    static int[] Counts(List<Token> tokens, int symbols, bool ofDistances)
    {
        var counts = new int[symbols];
        foreach (Token token in tokens)
        {
            if (token.IsDistance == ofDistances) counts[token.Symbol]++;
        }
        return counts;
    }

    static int Size(List<Token> tokens, byte[] literals, byte[] distances)
    {
        int size = 0;
        foreach (Token token in tokens) size += (token.IsDistance ? distances : literals)[token.Symbol] + token.ExtraBits;
        return size;
    }

    void Write(List<Token> tokens, byte[] literals, byte[] distances)
    {
        ushort[] literalCodes = Codes.Assign(literals)!, distanceCodes = Codes.Assign(distances)!;
        foreach (Token token in tokens)
        {
            Put((token.IsDistance ? distanceCodes : literalCodes)[token.Symbol], (token.IsDistance ? distances : literals)[token.Symbol]);
            Put(token.Extra, token.ExtraBits);
        }
    }

    void Put(int value, int width)
    {
        bits |= (ulong)(uint)value << bitCount;
        for (bitCount += width; bitCount >= 8; bitCount -= 8, bits >>= 8) output.Add((byte)bits);
    }
}
