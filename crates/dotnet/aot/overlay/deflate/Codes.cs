using System;
using System.Numerics;

namespace Stackmark;

/// <summary>The alphabets and the prefix codes of RFC 1951, for both directions.</summary>
static class Codes
{
    public const int Window = 1 << 15, ShortestMatch = 3, LongestMatch = 258, LongestCode = 15;
    public const int EndOfBlock = 256, LiteralSymbols = 286, DistanceSymbols = 30;
    public const int Stored = 0, Fixed = 1, Dynamic = 2;

    /// <summary>The symbols that stand for a run of code lengths: of the last one, of a few zeros, and of many.</summary>
    public const int Repeat = 16, FewZeros = 17, ManyZeros = 18;

    /// <summary>The order in which a dynamic block lists the lengths of the code for its code lengths.</summary>
    public static ReadOnlySpan<byte> LengthOrder => [16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15];

    /// <summary>The least length of a symbol above <see cref="EndOfBlock"/>, and how many extra bits add to it.</summary>
    public static (int Least, int ExtraBits) Length(int symbol)
    {
        int index = symbol - EndOfBlock - 1, extra = index / 4 - 1;
        if (symbol == LiteralSymbols - 1) return (LongestMatch, 0);
        return index < 8 ? (ShortestMatch + index, 0) : (ShortestMatch + ((4 + index % 4) << extra), extra);
    }

    public static (int Least, int ExtraBits) Distance(int symbol) =>
        symbol < 4 ? (1 + symbol, 0) : (1 + ((2 + symbol % 2) << (symbol / 2 - 1)), symbol / 2 - 1);

    public static int LengthSymbol(int length)
    {
        int excess = length - ShortestMatch, extra = BitOperations.Log2((uint)excess) - 2;
        if (length == LongestMatch) return LiteralSymbols - 1;
        return EndOfBlock + 1 + (excess < 8 ? excess : 4 * extra + (excess >> extra));
    }

    public static int DistanceSymbol(int distance)
    {
        int excess = distance - 1, extra = BitOperations.Log2((uint)excess) - 1;
        return excess < 4 ? excess : 2 * extra + (excess >> extra);
    }

    /// <summary>The code lengths of a fixed block. Each of its alphabets has two symbols that never occur.</summary>
    public static (byte[] Literals, byte[] Distances) FixedLengths()
    {
        byte[] literals = new byte[LiteralSymbols + 2], distances = new byte[DistanceSymbols + 2];
        for (int symbol = 0; symbol < literals.Length; symbol++) literals[symbol] = (byte)(symbol < 144 ? 8 : symbol < 256 ? 9 : symbol < 280 ? 7 : 8);
        for (int symbol = 0; symbol < distances.Length; symbol++) distances[symbol] = 5;
        return (literals, distances);
    }

    /// <summary>Each symbol's code with its first bit lowest, or null if there are more codes than these lengths allow.</summary>
    public static ushort[]? Assign(ReadOnlySpan<byte> lengths)
    {
        var codes = new ushort[lengths.Length];
        for (int length = 1, next = 0; length <= LongestCode; length++, next *= 2)
        {
            for (int symbol = 0; symbol < lengths.Length; symbol++)
            {
                if (lengths[symbol] != length) continue;
                if (next >> length != 0) return null;
                for (int bit = 0; bit < length; bit++) codes[symbol] |= (ushort)((next >> bit & 1) << (length - 1 - bit));
                next++;
            }
        }
        return codes;
    }

    /// <summary>Huffman's code lengths for these counts. The counts are flattened until no code is too long.</summary>
    public static byte[] Lengths(int[] counts, int longest)
    {
        for (int shift = 0; ; shift++)
        {
            // A code must have two symbols, so the first two always get one.
            int[] weights = new int[2 * counts.Length], parents = new int[2 * counts.Length];
            for (int symbol = 0; symbol < counts.Length; symbol++) weights[symbol] = counts[symbol] > 0 || symbol < 2 ? (counts[symbol] >> shift) + 1 : 0;
            for (int node = counts.Length; ; node++)
            {
                int one = TakeLightest(weights, node, out int weight), other = TakeLightest(weights, node, out int otherWeight);
                if (other < 0) break;
                (parents[one], parents[other], weights[node]) = (node, node, weight + otherWeight);
            }

            var lengths = new byte[counts.Length];
            bool fits = true;
            for (int symbol = 0; symbol < counts.Length; symbol++)
            {
                for (int node = symbol; parents[node] != 0; node = parents[node]) lengths[symbol]++;
                fits &= lengths[symbol] <= longest;
            }
            if (fits) return lengths;
        }
    }

    static int TakeLightest(int[] weights, int count, out int weight)
    {
        int lightest = -1;
        for (int node = 0; node < count; node++)
        {
            if (weights[node] > 0 && (lightest < 0 || weights[node] < weights[lightest])) lightest = node;
        }
        weight = lightest < 0 ? 0 : weights[lightest];
        if (lightest >= 0) weights[lightest] = 0;
        return lightest;
    }
}
