using System;
using System.Numerics;

namespace Stackmark;

// The operations whose results IEEE 754 fixes, and for which wasm has no instruction.
static partial class Arithmetic
{
    const int LeastExponent = -1074;

    /// <summary>The size of a finite number other than zero, as 53 whole bits times 2^exponent.</summary>
    public static ulong Decompose(double x, out int exponent)
    {
        ulong bits = BitConverter.DoubleToUInt64Bits(Math.Abs(x));
        if (bits >> 52 != 0)
        {
            exponent = (int)(bits >> 52) - 1 + LeastExponent;
            return bits << 12 >> 12 | 1UL << 52;
        }
        int shift = BitOperations.LeadingZeroCount(bits) - 11;
        exponent = LeastExponent - shift;
        return bits << shift;
    }

    /// <summary>The double that is nearest to whole * 2^exponent, with ties to even.</summary>
    static double Compose(ulong whole, int exponent)
    {
        int zeros = BitOperations.LeadingZeroCount(whole);
        // The exponent of the result's last place, and how many bits lie below it.
        int last = Math.Max(exponent - zeros + 11, LeastExponent), dropped = last - exponent;
        if (whole == 0 || dropped > 64)
            return 0;
        if (last > 971)
            return double.PositiveInfinity;
        ulong kept = dropped <= 0 ? whole << -dropped : whole >> 1 >> (dropped - 1);
        if (dropped > 0 && (whole << (64 - dropped) | (kept & 1)) > 1UL << 63)
            kept++;
        // The leading bit, and a carry out of it, add to the exponent's field.
        return BitConverter.UInt64BitsToDouble(((ulong)(last - LeastExponent) << 52) + kept);
    }

    /// <summary>The `rem` instruction: what truncating division leaves, with the sign of the dividend.</summary>
    public static double Remainder(double x, double y)
    {
        if (y == 0 || double.IsNaN(y) || !double.IsFinite(x))
            return double.NaN;
        if (Math.Abs(x) < Math.Abs(y))
            return x;
        ulong rest = Decompose(x, out int above), divisor = Decompose(y, out int below);
        for (; above - below > 11; above -= 11)
            rest = (rest << 11) % divisor;
        return Math.CopySign(Compose((rest << (above - below)) % divisor, below), x);
    }

    public static double FusedMultiplyAdd(double x, double y, double z)
    {
        if (x == 0 || y == 0 || !double.IsFinite(x) || !double.IsFinite(y))
            return x * y + z;
        if (z == 0)
            return x * y;
        if (!double.IsFinite(z))
            return z;
        // Both terms end just below the top of 128 bits, which leaves room for a carry and for rounding.
        ulong high = Math.BigMul(Decompose(x, out int ofX) << 10, Decompose(y, out int ofY) << 10, out ulong low);
        UInt128 product = new(high, low), addend = new(Decompose(z, out int ofZ) << 9, 0);
        int ofProduct = ofX + ofY - 20, ofAddend = ofZ - 73, exponent = Math.Max(ofProduct, ofAddend);
        product = Shifted(product, exponent - ofProduct);
        addend = Shifted(addend, exponent - ofAddend);

        double sign = Math.CopySign(1, x) * Math.CopySign(1, y);
        if (sign < 0 != z < 0 && product == addend)
            return 0;
        UInt128 sum = sign < 0 == z < 0 ? product + addend : product > addend ? product - addend : addend - product;
        int excess = 64 - BitOperations.LeadingZeroCount((ulong)(sum >> 64));
        return Math.CopySign(Compose((ulong)Shifted(sum, excess), exponent + excess), product > addend ? sign : z);
    }

    /// <summary>A shift to the right whose last bit is set if any set bit was lost, so that ties stay true.</summary>
    static UInt128 Shifted(UInt128 value, int count)
    {
        UInt128 kept = count < 128 ? value >> count : 0;
        return kept << count == value ? kept : kept | 1;
    }

    public static float FusedMultiplyAdd(float x, float y, float z)
    {
        // The product is exact. An inexact sum is made odd, so that narrowing it cannot meet a false tie.
        Wide sum = Wide.Sum((double)x * y, z);
        long bits = BitConverter.DoubleToInt64Bits(sum.High);
        if (Math.Abs(sum.Low) > 0 && (bits & 1) == 0)
            bits += sum.Low > 0 == sum.High > 0 ? 1 : -1;
        return (float)BitConverter.Int64BitsToDouble(bits);
    }
}
