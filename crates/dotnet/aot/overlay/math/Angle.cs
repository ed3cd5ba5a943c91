using System;

namespace Stackmark;

/// <summary>The inverses of sine, cosine and tangent, each as the angle of a point.</summary>
static class Angle
{
    const int Steps = 64;

    /// <summary>atan(i / Steps).</summary>
    static readonly Wide[] Arctangents = Tabulate();

    static Wide[] Tabulate()
    {
        var angles = new Wide[Steps + 1];
        for (int i = 1; i <= Steps; i++)
        {
            // The tangent of the angle between two neighbours.
            Wide u = (Wide)Steps / (Steps * Steps + i * (i - 1));
            angles[i] = angles[i - 1] + Wide.OddSeries(u, -u * u);
        }
        return angles;
    }

    /// <summary>The angle of a point in the first quadrant, or of its mirror image on the left.</summary>
    static double Of(Wide y, Wide x, bool left)
    {
        bool steep = y.High > x.High;
        Wide slope = steep ? x / y : y / x;
        double n = Math.Round(slope.High * Steps), pivot = n / Steps;
        Wide rest = (slope - pivot) / (slope * pivot + 1);
        double u = rest.High, s = u * u;
        double tail = u * s * (-1.0 / 3 + s * (0.2 + s * (-1.0 / 7 + s * (1.0 / 9))));
        Wide angle = Arctangents[(int)n] + Wide.Ordered(u, rest.Low + tail);
        if (steep)
            angle = Circular.Pi.Scaled(0.5) - angle;
        return (left ? Circular.Pi - angle : angle).High;
    }

    static Wide OtherSide(double x) => (Wide.Sum(1, x) * Wide.Sum(1, -x)).Sqrt();

    public static double Asin(double x)
    {
        if (Math.Abs(x) < Wide.Negligible)
            return x;
        return Math.Abs(x) <= 1 ? Math.CopySign(Of(Math.Abs(x), OtherSide(x), false), x) : double.NaN;
    }

    public static double Acos(double x) => Math.Abs(x) <= 1 ? Of(OtherSide(x), Math.Abs(x), x < 0) : double.NaN;

    public static double Atan2(double y, double x)
    {
        if (double.IsNaN(x) || double.IsNaN(y))
            return x + y;
        double rise = Math.Abs(y), run = Math.Abs(x), larger = Math.Max(rise, run);
        if (rise == 0)
            run = 1;
        else if (larger == double.PositiveInfinity)
            (rise, run) = (rise == larger ? 1 : 0, run == larger ? 1 : 0);
        bool left = double.IsNegative(x);
        if (!left && rise / run < 1e-18)
            return Math.CopySign(rise / run, y);
        // Exact products need room at both ends of the range.
        double scale = larger == double.PositiveInfinity || rise == 0 ? 1
            : larger > 1e100 ? Wide.PowerOfTwo(-600)
            : larger < 1e-100 ? Wide.PowerOfTwo(600) : 1;
        return Math.CopySign(Of(rise * scale, run * scale, left), y);
    }
}
