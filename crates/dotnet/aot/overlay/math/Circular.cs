using System;

namespace Stackmark;

/// <summary>Sine, cosine and tangent. An angle is some whole steps around the circle, and a small rest.</summary>
static class Circular
{
    const int Steps = 256, Quarter = Steps / 4;

    /// <summary>Pi in three parts. The first two have 33 bits, so that their multiples up to 2^20 are exact.</summary>
    const double Pi1 = 3.1415926534682512, Pi2 = 1.2154201012607932e-10, Pi3 = 4.044532497591901e-21;

    public static Wide Pi => new(3.141592653589793, 1.2246467991473532e-16);

    /// <summary>1 / (2 pi) in binary: a word before the point, and those that the largest double needs.</summary>
    static ReadOnlySpan<ulong> TurnsPerRadian =>
    [
        0x0000000000000000, 0x28BE60DB9391054A, 0x7F09D5F47D4D3770, 0x36D8A5664F10E410, 0x7F9458EAF7AEF158,
        0x6DC91B8E909374B8, 0x01924BBA82746487, 0x3F877AC72C4A69CF, 0xBA208D7D4BAED121, 0x3A671C09AD17DF90,
        0x4E64758E60D4CE7D, 0x272117E2EF7E4A0E, 0xC7FE25FFF7816603, 0xFBCBC462D6829B47, 0xDB4D9FB3C9F2C26D,
        0xD3D18FD9A797FA8B, 0x5D49EEB1FAF97C5E, 0xCF41CE7DE294A4BA, 0x9AFED7EC47E35742, 0x1580CC11BF1EDAEA,
    ];

    /// <summary>The sine of each step. Its zeros are exact, which keeps results near them accurate.</summary>
    static readonly Wide[] Sines = Tabulate();

    static Wide[] Tabulate()
    {
        var sines = new Wide[Steps];
        for (int i = 1; i <= Quarter; i++)
        {
            Wide angle = Pi * (2.0 * i / Steps), term = angle, sum = angle;
            for (int n = 2; Math.Abs(term.High) > 1e-28; n += 2)
            {
                term = -term * angle * angle / (n * (n + 1));
                sum += term;
            }
            sines[i] = sines[2 * Quarter - i] = sum;
            sines[2 * Quarter + i] = sines[Steps - i] = -sum;
        }
        return sines;
    }

    /// <summary>What is left of a finite angle after the nearest whole number of steps.</summary>
    static Wide Reduce(double x, out int steps)
    {
        const double PerPi = Steps / 2;
        double n = Math.Round(x * (PerPi / Math.PI));
        if (Math.Abs(n) < 1 << 20)
        {
            steps = (int)n;
            Wide near = Wide.Sum(x - n * (Pi1 / PerPi), n * (-Pi2 / PerPi));
            // Otherwise so much has cancelled that three parts of pi are too few.
            if (Math.Abs(near.High) >= Math.Abs(x) * 1e-12)
                return Wide.Ordered(near.High, near.Low - n * (Pi3 / PerPi));
        }
        Wide rest = ReduceExactly(Math.Abs(x), out steps);
        if (x > 0)
            return rest;
        steps = -steps;
        return -rest;
    }

    /// <summary>x is a whole number times 2^e, so the first e bits of 1 / (2 pi) give only whole turns.</summary>
    static Wide ReduceExactly(double x, out int steps)
    {
        ulong whole = Arithmetic.Decompose(x, out int exponent);
        int first = exponent + 64;
        ulong carry = Math.BigMul(whole, TurnsAt(first + 128), out ulong last);
        ulong top = Math.BigMul(whole, TurnsAt(first + 64), out ulong middle) + whole * TurnsAt(first);
        middle += carry;
        if (middle < carry)
            top++;

        // The fraction of a turn is top.middle.last. Its first 8 bits count steps, and the others are signed.
        steps = (int)((top + (1UL << 55)) >> 56);
        long signed = (long)top << 8 >> 8;
        const double Unit = 1.0 / (1L << 32);
        Wide rest = Wide.Sum((signed >> 32) * Unit, (uint)signed * (Unit * Unit));
        rest += (uint)(middle >> 32) * (Unit * Unit * Unit);
        rest += (uint)middle * (Unit * Unit * Unit * Unit);
        rest += (uint)(last >> 32) * (Unit * Unit * Unit * Unit * Unit);
        return rest * Pi.Scaled(2);
    }

    static ulong TurnsAt(int bit) =>
        TurnsPerRadian[bit >> 6] << (bit & 63) | TurnsPerRadian[(bit >> 6) + 1] >> 1 >> (63 - (bit & 63));

    /// <summary>sin(a + r) = sin a + r cos a + (cos r - 1) sin a + (sin r - r) cos a.</summary>
    static Wide Sine(int steps, Wide rest)
    {
        Wide sin = Sines[steps & (Steps - 1)], cos = Sines[(steps + Quarter) & (Steps - 1)];
        double r = rest.High, s = r * r;
        double cosTail = s * (-0.5 + s * (1.0 / 24 + s * (-1.0 / 720 + s * (1.0 / 40320)))) - r * rest.Low;
        double sinTail = r * s * (-1.0 / 6 + s * (1.0 / 120 + s * (-1.0 / 5040))) + rest.Low;
        Wide linear = Wide.Product(cos.High, r), sum = Wide.Ordered(sin.High, linear.High);
        double low = sum.Low + linear.Low + sin.Low + cos.Low * r + cos.High * sinTail + sin.High * cosTail;
        return Wide.Ordered(sum.High, low);
    }

    public static double Sin(double x)
    {
        if (!double.IsFinite(x))
            return double.NaN;
        if (Math.Abs(x) < Wide.Negligible)
            return x;
        Wide rest = Reduce(x, out int steps);
        return Sine(steps, rest).High;
    }

    public static double Cos(double x)
    {
        if (!double.IsFinite(x))
            return double.NaN;
        Wide rest = Reduce(x, out int steps);
        return Sine(steps + Quarter, rest).High;
    }

    public static double Tan(double x)
    {
        if (!double.IsFinite(x))
            return double.NaN;
        if (Math.Abs(x) < Wide.Negligible)
            return x;
        Wide rest = Reduce(x, out int steps);
        return (Sine(steps, rest) / Sine(steps + Quarter, rest)).High;
    }
}
