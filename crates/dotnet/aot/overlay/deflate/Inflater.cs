using System;

namespace Stackmark;

/// <summary>
/// Decompresses a stream that arrives in pieces. Each step reads its bits ahead, and takes them only once all are
/// there, so it can simply be tried again. No byte is read before it is needed: another stream may follow this one.
/// </summary>
sealed unsafe class Inflater(Framing framing)
{
    enum Step { ZLibHeader, GZipHeader, GZipField, Skip, Block, StoredSize, Stored, Counts, LengthCode, Lengths, Symbol, Match, Trailer, Done, Damaged }

    /// <summary>The flags of a gzip header's optional fields.</summary>
    const int HasCrc = 2, HasExtra = 4, HasName = 8, HasComment = 16, Reserved = 0xE0;

    readonly byte[] window = new byte[Codes.Window];
    long produced;
    Checksum checksum = new(framing);
    Step step = framing switch { Framing.Raw => Step.Block, Framing.ZLib => Step.ZLibHeader, _ => Step.GZipHeader };
    bool isLastBlock;

    ZStream* stream;
    ulong bits;
    int bitCount, bitsRead;
    bool lacksInput;

    /// <summary>What is left of the bytes to skip, to store or to match, or how far a list of lengths or a trailer is.</summary>
    int count;
    int fields, distance, literalCount, lengthCodeCount;
    byte[] lengths = [];

    /// <summary>For each value of the next bits, the symbol times 16 and the length of its code, or 0.</summary>
    ushort[] literals = [], distances = [];

    public int Run(ZStream* stream)
    {
        this.stream = stream;
        (uint inputLeft, uint outputLeft) = (stream->InputLeft, stream->OutputLeft);
        byte* unsummed = stream->Output;
        while (step < Step.Done && (stream->OutputLeft > 0 || step is not (Step.Stored or Step.Match)))
        {
            if (step == Step.Trailer) Sum(ref unsummed);
            (bitsRead, lacksInput) = (0, false);
            if (!Advance()) break;
            bits >>= bitsRead;
            bitCount -= bitsRead;
        }
        Sum(ref unsummed);
        if (step >= Step.Done) return step == Step.Done ? ZLib.StreamEnd : ZLib.DataError;
        return inputLeft == stream->InputLeft && outputLeft == stream->OutputLeft ? ZLib.NoProgress : ZLib.Ok;
    }

    void Sum(ref byte* start)
    {
        checksum.Add(new ReadOnlySpan<byte>(start, (int)(stream->Output - start)));
        start = stream->Output;
    }

    /// <summary>Does one step, or changes nothing and gives false if that needs more input or more room.</summary>
    bool Advance() => step switch
    {
        Step.ZLibHeader => ZLibHeader(),
        Step.GZipHeader => GZipHeader(),
        Step.GZipField => GZipField(),
        Step.Skip or Step.Stored => PlainByte(),
        Step.Block => BlockHeader(),
        Step.StoredSize => StoredSize(),
        Step.Counts => Counts(),
        Step.LengthCode => LengthCode(),
        Step.Lengths => CodeLengths(),
        Step.Symbol => Symbol(),
        Step.Match => Match(),
        _ => Trailer(),
    };

    bool Go(Step next, int nextCount = 0)
    {
        if (!lacksInput) (step, count) = (next, nextCount);
        return !lacksInput;
    }

    Step AfterBlock => isLastBlock ? Step.Trailer : Step.Block;

    bool ZLibHeader()
    {
        const int Deflate = 8, HasDictionary = 0x20;
        int method = Read(8), flags = Read(8);
        bool isValid = (method & 0x8F) == Deflate && (method << 8 | flags) % 31 == 0 && (flags & HasDictionary) == 0;
        return Go(isValid ? Step.Block : Step.Damaged);
    }

    bool GZipHeader()
    {
        const int MagicAndMethod = 0x088B1F, TimeAndSystem = 6;
        if (Read(24) != MagicAndMethod) return Go(Step.Damaged);
        fields = Read(8);
        return Go((fields & Reserved) == 0 ? Step.Skip : Step.Damaged, TimeAndSystem);
    }

    bool GZipField()
    {
        int field = (fields & HasExtra) != 0 ? HasExtra : (fields & HasName) != 0 ? HasName : (fields & HasComment) != 0 ? HasComment : fields & HasCrc;
        if (field == 0) return Go(Step.Block);
        // A name or a comment is read a byte at a time, up to its 0.
        int value = Read(field is HasName or HasComment ? 8 : 16);
        if (lacksInput) return false;
        if (field is HasExtra or HasCrc || value == 0) fields &= ~field;
        return Go(field == HasExtra && value > 0 ? Step.Skip : Step.GZipField, value);
    }

    bool PlainByte()
    {
        int value = Read(8);
        if (lacksInput) return false;
        if (step == Step.Stored) Write((byte)value);
        return Go(count > 1 ? step : step == Step.Stored ? AfterBlock : Step.GZipField, count - 1);
    }

    bool BlockHeader()
    {
        isLastBlock = Read(1) == 1;
        int kind = Read(2);
        if (kind != Codes.Fixed) return Go(kind == Codes.Stored ? Step.StoredSize : kind == Codes.Dynamic ? Step.Counts : Step.Damaged);
        var code = Codes.FixedLengths();
        (literals, distances) = (Table(code.Literals)!, Table(code.Distances)!);
        return Go(Step.Symbol);
    }

    bool StoredSize()
    {
        Read(bitCount % 8);
        int size = Read(16), complement = Read(16);
        return Go((size ^ complement) != 0xFFFF ? Step.Damaged : size == 0 ? AfterBlock : Step.Stored, size);
    }

    bool Counts()
    {
        literalCount = 257 + Read(5);
        int distanceCount = 1 + Read(5);
        lengthCodeCount = 4 + Read(4);
        lengths = new byte[literalCount + distanceCount];
        return Go(literalCount <= Codes.LiteralSymbols && distanceCount <= Codes.DistanceSymbols ? Step.LengthCode : Step.Damaged);
    }

    /// <summary>Until the block's own codes are known, the start of <c>lengths</c> and <c>literals</c> hold their code.</summary>
    bool LengthCode()
    {
        if (count < lengthCodeCount)
        {
            lengths[Codes.LengthOrder[count]] = (byte)Read(3);
            return Go(Step.LengthCode, count + 1);
        }
        if (Table(lengths.AsSpan(0, Codes.LengthOrder.Length)) is not { } table) return Go(Step.Damaged);
        literals = table;
        return Go(Step.Lengths);
    }

    bool CodeLengths()
    {
        if (count == lengths.Length)
        {
            ushort[]? first = Table(lengths.AsSpan(0, literalCount)), second = Table(lengths.AsSpan(literalCount));
            if (first == null || second == null || lengths[Codes.EndOfBlock] == 0) return Go(Step.Damaged);
            (literals, distances) = (first, second);
            return Go(Step.Symbol);
        }
        int symbol = Decode(literals);
        int run = symbol switch { Codes.Repeat => 3 + Read(2), Codes.FewZeros => 3 + Read(3), Codes.ManyZeros => 11 + Read(7), _ => 1 };
        if (lacksInput || symbol < 0 || count + run > lengths.Length || symbol == Codes.Repeat && count == 0) return Go(Step.Damaged);
        byte length = symbol < Codes.Repeat ? (byte)symbol : symbol == Codes.Repeat ? lengths[count - 1] : (byte)0;
        for (int index = 0; index < run; index++) lengths[count + index] = length;
        return Go(Step.Lengths, count + run);
    }

    bool Symbol()
    {
        int symbol = Decode(literals);
        if (symbol is < 0 or >= Codes.LiteralSymbols) return Go(Step.Damaged);
        if (symbol == Codes.EndOfBlock) return Go(AfterBlock);
        if (symbol < Codes.EndOfBlock)
        {
            if (stream->OutputLeft == 0) return false;
            Write((byte)symbol);
            return true;
        }
        (int least, int extraBits) = Codes.Length(symbol);
        int length = least + Read(extraBits);
        symbol = Decode(distances);
        if (symbol is < 0 or >= Codes.DistanceSymbols) return Go(Step.Damaged);
        (least, extraBits) = Codes.Distance(symbol);
        distance = least + Read(extraBits);
        return Go(distance <= produced ? Step.Match : Step.Damaged, length);
    }

    bool Match()
    {
        for (; count > 0 && stream->OutputLeft > 0; count--) Write(window[(produced - distance) & (Codes.Window - 1)]);
        return Go(count == 0 ? Step.Symbol : Step.Match, count);
    }

    bool Trailer()
    {
        Read(bitCount % 8);
        if (count == checksum.TrailerSize) return Go(Step.Done);
        return Go(Read(8) == (byte)(checksum.Trailer >> 8 * count) ? Step.Trailer : Step.Damaged, count + 1);
    }

    void Write(byte value)
    {
        window[produced++ & (Codes.Window - 1)] = *stream->Output++ = value;
        stream->OutputLeft--;
    }

    bool Pull()
    {
        lacksInput |= stream->InputLeft == 0;
        if (lacksInput) return false;
        bits |= (ulong)*stream->Input++ << bitCount;
        bitCount += 8;
        stream->InputLeft--;
        return true;
    }

    int Read(int width)
    {
        while (bitCount < bitsRead + width)
        {
            if (!Pull()) return 0;
        }
        bitsRead += width;
        return (int)(bits >> (bitsRead - width)) & ((1 << width) - 1);
    }

    /// <summary>The next symbol, or -1 if there is none, or none yet.</summary>
    int Decode(ushort[] table)
    {
        do
        {
            int entry = table[(int)(bits >> bitsRead) & (table.Length - 1)], unread = bitCount - bitsRead;
            if (entry != 0 && entry % 16 <= unread)
            {
                bitsRead += entry % 16;
                return lacksInput ? -1 : entry / 16;
            }
            if (unread >= Codes.LongestCode) return -1;
        } while (Pull());
        return -1;
    }

    static ushort[]? Table(ReadOnlySpan<byte> lengths)
    {
        if (Codes.Assign(lengths) is not { } codes) return null;
        int longest = 0;
        foreach (byte length in lengths) longest = Math.Max(longest, length);
        var table = new ushort[1 << longest];
        for (int symbol = 0; symbol < lengths.Length; symbol++)
        {
            if (lengths[symbol] == 0) continue;
            for (int index = codes[symbol]; index < table.Length; index += 1 << lengths[symbol]) table[index] = (ushort)(symbol * 16 + lengths[symbol]);
        }
        return table;
    }
}
