using System;

namespace Stackmark;

/// <summary>e^x, and the functions that are made of it.</summary>
static class Exponential
{
    const int Steps = 128;

    /// <summary>2^(i / Steps).</summary>
    static readonly Wide[] Powers = Tabulate();

    static Wide[] Tabulate()
    {
        Wide step = 2;
        for (int n = 1; n < Steps; n *= 2)
            step = step.Sqrt();
        var powers = new Wide[Steps];
        powers[0] = 1;
        for (int i = 1; i < Steps; i++)
            powers[i] = powers[i - 1] * step;
        return powers;
    }

    /// <summary>e^x as a number from about 1 to 2, times 2^exponent. |x| is below 800.</summary>
    static Wide Split(Wide x, out int exponent)
    {
        double n = Math.Round(x.High * (Steps / Logarithm.Ln2High));
        Wide rest = Wide.Sum(x.High - n * (Logarithm.Ln2High / Steps), x.Low - n * (Logarithm.Ln2Low / Steps));
        double r = rest.High;
        double tail = r * r * (0.5 + r * (1.0 / 6 + r * (1.0 / 24 + r * (1.0 / 120 + r * (1.0 / 720)))));
        Wide power = Powers[(int)n & (Steps - 1)];
        Wide linear = Wide.Product(power.High, r), sum = Wide.Ordered(power.High, linear.High);
        exponent = (int)n >> 7;
        return Wide.Ordered(sum.High, sum.Low + linear.Low + power.Low * (1 + r) + power.High * (rest.Low + tail));
    }

    /// <summary>The double that is nearest to value * 2^exponent.</summary>
    static double Join(Wide value, int exponent)
    {
        if (exponent > -1022)
            return value.High * Wide.PowerOfTwo(exponent >> 1) * Wide.PowerOfTwo(exponent - (exponent >> 1));
        // A subnormal result has fewer bits. Adding 1 makes the one rounding happen at its last place.
        value = value.Scaled(Wide.PowerOfTwo(exponent + 1022));
        return (value.High < 1 ? (value + 1).High - 1 : value.High) * Wide.PowerOfTwo(-1022);
    }

    public static double Exp(Wide x)
    {
        if (Math.Abs(x.High) < 750)
            return Join(Split(x, out int exponent), exponent);
        return x.High < 0 ? 0 : x.High * double.PositiveInfinity;
    }

    public static double Pow(double x, double y)
    {
        if (y == 2)
            return x * x;
        if (y == 0 || x == 1)
            return 1;
        if (double.IsNaN(x) || double.IsNaN(y))
            return x + y;
        double size = Math.Abs(x);
        bool whole = Math.Truncate(y) == y, odd = whole && Math.Truncate(y / 2) != y / 2;
        double sign = odd ? Math.CopySign(1, x) : 1;
        if (x < 0 && !whole && size != double.PositiveInfinity)
            return double.NaN;
        if (size == 1)
            return sign;
        if (size == 0 || size == double.PositiveInfinity || Math.Abs(y) > 1e20)
            return sign * (size > 1 == y > 0 ? double.PositiveInfinity : 0);
        // Multiplying is exact where the result lies halfway between two doubles, as 10^23 does.
        if (whole && y is > 0 and <= 40 && size is > 1e-6 and < 1e6)
            return sign * WholePower(size, (int)y);
        Wide exponent = Logarithm.Log(size) * y;
        return sign * Exp(exponent);
    }

    static double WholePower(Wide square, int n)
    {
        Wide result = 1;
        for (; n > 1; n >>= 1, square *= square)
        {
            if ((n & 1) != 0)
                result *= square;
        }
        return (result * square).High;
    }

    public static double Cbrt(double x) =>
        x == 0 || !double.IsFinite(x) ? x : Math.CopySign(Exp(Logarithm.Log(Math.Abs(x)) / 3), x);

    /// <summary>(e^x + sign e^-x) / 2, over 2^exponent, for x from 0 to 750.</summary>
    static Wide Hyperbolic(double x, double sign, out int exponent)
    {
        exponent = 0;
        // The difference would cancel.
        if (sign < 0 && x < 1.0 / 16)
        {
            double s = x * x;
            return Wide.Ordered(x, x * s / 6 * (1 + s / 20 * (1 + s / 42 * (1 + s / 72 * (1 + s / 110)))));
        }
        Wide power = Split(x, out int twos);
        exponent = twos - 1;
        return twos > 60 ? power : power + sign * Wide.PowerOfTwo(-2 * twos) / power;
    }

    public static double Sinh(double x) => Math.Abs(x) < 750
        ? Math.CopySign(Join(Hyperbolic(Math.Abs(x), -1, out int exponent), exponent), x)
        : x * double.PositiveInfinity;

    public static double Cosh(double x) => Math.Abs(x) < 750
        ? Join(Hyperbolic(Math.Abs(x), 1, out int exponent), exponent)
        : Math.Abs(x) * double.PositiveInfinity;

    public static double Tanh(double x)
    {
        double size = Math.Abs(x);
        if (size > 20)
            return Math.CopySign(1, x);
        if (!(size >= Wide.Negligible))
            return x;
        Wide ratio = Hyperbolic(size, -1, out int above) / Hyperbolic(size, 1, out int below);
        return Math.CopySign(Join(ratio, above - below), x);
    }
}
