using System;
using System.Runtime.CompilerServices;

namespace Stackmark;

/// <summary>
/// A number of about 106 bits: a double, and the error of rounding to it. The elementary functions work to about
/// 2^-65 in these and round once, so that all but a few results in ten thousand are the nearest double.
/// </summary>
readonly struct Wide(double high, double low)
{
    public readonly double High = high, Low = low;

    /// <summary>Below this, x^2 is lost when it is added to 1.</summary>
    public const double Negligible = 1.0 / (1 << 27);

    public static implicit operator Wide(double value) => new(value, 0);

    /// <summary>The exact sum.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static Wide Sum(double a, double b)
    {
        double sum = a + b, ofB = sum - a;
        return new(sum, (a - (sum - ofB)) + (b - ofB));
    }

    /// <summary>The exact sum, where the first is zero or the larger.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static Wide Ordered(double large, double small)
    {
        double sum = large + small;
        return new(sum, small - (sum - large));
    }

    /// <summary>The exact product of factors below 2^996. With no fused multiplication, they are split.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static Wide Product(double a, double b)
    {
        double product = a * b, a1 = UpperHalf(a), a2 = a - a1, b1 = UpperHalf(b), b2 = b - b1;
        return new(product, a1 * b1 - product + a1 * b2 + a2 * b1 + a2 * b2);
    }

    /// <summary>The value rounded to 26 bits. The rest fits in 26 bits too.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static double UpperHalf(double value)
    {
        double spread = value * ((1 << 27) + 1);
        return spread - (spread - value);
    }

    /// <summary>2^exponent, for the exponent of a normal number.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static double PowerOfTwo(int exponent) => BitConverter.Int64BitsToDouble((long)(exponent + 1023) << 52);

    public Wide Scaled(double powerOfTwo) => new(High * powerOfTwo, Low * powerOfTwo);

    public static Wide operator -(Wide a) => new(-a.High, -a.Low);

    public static Wide operator -(Wide a, Wide b) => a + -b;

    public static Wide operator +(Wide a, Wide b)
    {
        Wide sum = Sum(a.High, b.High);
        return Ordered(sum.High, sum.Low + (a.Low + b.Low));
    }

    public static Wide operator *(Wide a, Wide b)
    {
        Wide product = Product(a.High, b.High);
        return Ordered(product.High, product.Low + (a.High * b.Low + a.Low * b.High));
    }

    public static Wide operator /(Wide a, Wide b)
    {
        double quotient = a.High / b.High;
        Wide back = Product(quotient, b.High);
        return Ordered(quotient, (a.High - back.High - back.Low + a.Low - quotient * b.Low) / b.High);
    }

    public Wide Sqrt()
    {
        double root = Math.Sqrt(High);
        Wide back = Product(root, root);
        return root == 0 ? this : Ordered(root, (High - back.High - back.Low + Low) / (2 * root));
    }

    /// <summary>x + x step / 3 + x step^2 / 5 + ...: atanh x if the step is x^2, and atan x if it is -x^2.</summary>
    public static Wide OddSeries(Wide x, Wide step)
    {
        Wide sum = x, power = x;
        for (int n = 3; Math.Abs(power.High) > 1e-28; n += 2)
        {
            power *= step;
            sum += power / n;
        }
        return sum;
    }
}
