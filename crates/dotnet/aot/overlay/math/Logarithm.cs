using System;

namespace Stackmark;

/// <summary>The natural logarithm, and the functions that are made of it.</summary>
static class Logarithm
{
    /// <summary>ln 2 in two parts. The first has 32 bits, so that its small multiples are exact.</summary>
    public const double Ln2High = 0.6931471803691238, Ln2Low = 1.9082149292705877e-10;

    public static Wide OneOverLn2 => new(1.4426950408889634, 2.0355273740931033e-17);

    public static Wide OneOverLn10 => new(0.4342944819032518, 1.098319650216765e-17);

    const int Steps = 256, First = Steps * 3 / 4, Last = Steps * 3 / 2;

    /// <summary>A number of 24 bits near Steps / i, and the logarithm of its inverse.</summary>
    struct Pivot
    {
        public double Inverse;
        public Wide Log;
    }

    static readonly Pivot[] Pivots = Tabulate();

    static Pivot[] Tabulate()
    {
        var pivots = new Pivot[Last - First + 1];
        for (int i = First; i <= Last; i++)
        {
            double inverse = (float)((double)Steps / i);
            Wide u = (Wide)(1 - inverse) / (1 + inverse);
            pivots[i - First] = new Pivot { Inverse = inverse, Log = Wide.OddSeries(u, u * u).Scaled(2) };
        }
        return pivots;
    }

    /// <summary>The logarithm of a positive, finite number.</summary>
    public static Wide Log(double x)
    {
        int twos = 0;
        if (x < 1e-300)
        {
            x *= 1L << 60;
            twos = -60;
        }
        // x is 2^shift times a number from 3/4 to 3/2, so nothing cancels near 1.
        long bits = BitConverter.DoubleToInt64Bits(x), shift = (bits - 0x3FE8_0000_0000_0000) >> 52;
        double m = BitConverter.Int64BitsToDouble(bits - (shift << 52)), upper = Wide.UpperHalf(m);
        twos += (int)shift;
        Pivot pivot = Pivots[(int)(m * Steps + 0.5) - First];

        // ln(1 + r) = r - r^2 / 2 + r^3 / 3 - ..., where r is exact and below 2^-8.
        Wide rest = Wide.Sum(upper * pivot.Inverse - 1, (m - upper) * pivot.Inverse);
        double r = rest.High;
        Wide square = Wide.Product(r, r), series = Wide.Ordered(r, -0.5 * square.High);
        double s = square.High;
        double tail = r * s * (1.0 / 3 - r * 0.25 + s * (0.2 - r * (1.0 / 6) + s * (1.0 / 7 - r * 0.125)));
        Wide known = Wide.Ordered(twos * Ln2High, pivot.Log.High), sum = Wide.Sum(known.High, series.High);
        double low = series.Low - 0.5 * square.Low + rest.Low * (1 - r) + tail;
        return Wide.Ordered(sum.High, sum.Low + known.Low + pivot.Log.Low + twos * Ln2Low + low);
    }

    static Wide Log(Wide x) => Log(x.High) + x.Low / x.High;

    static bool IsRegular(double x) => x > 0 && x < double.PositiveInfinity;

    static double Irregular(double x) => x == 0 ? double.NegativeInfinity : x < 0 ? double.NaN : x;

    public static double Natural(double x) => IsRegular(x) ? Log(x).High : Irregular(x);

    public static double Times(double x, Wide factor) => IsRegular(x) ? (Log(x) * factor).High : Irregular(x);

    /// <summary>ln(x + sqrt(x^2 + one)), where one is 1 or -1.</summary>
    static double Area(double x, double one) => x > 1e18
        ? (Log(x) + Wide.Ordered(Ln2High, Ln2Low)).High
        : Log((Wide.Product(x, x) + one).Sqrt() + x).High;

    public static double Asinh(double x) =>
        Math.Abs(x) < Wide.Negligible || !double.IsFinite(x) ? x : Math.CopySign(Area(Math.Abs(x), 1), x);

    public static double Acosh(double x) => x < 1 ? double.NaN : double.IsFinite(x) ? Area(x, -1) : x;

    public static double Atanh(double x)
    {
        double size = Math.Abs(x);
        if (!(size < 1))
            return size == 1 ? x * double.PositiveInfinity : double.NaN;
        return size < Wide.Negligible ? x : Math.CopySign(Log(Wide.Sum(1, size) / Wide.Sum(1, -size)).High / 2, x);
    }
}
