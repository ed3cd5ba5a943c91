// Runs the overlay's mathematics on .NET itself, beside System.Math. Prints a line a function: its name, how many
// results were compared, how many differ, and the largest difference in units of the last place.
using System;
using System.Linq;
using Stackmark;
using D = Stackmark.MathFunctions;
using F = Stackmark.SingleMathFunctions;

int samples = int.Parse(args[0]);
var random = new Random(1);
double[] edges =
[
    0, 1, 2, 3, 0.5, 10, 27, 1000, 1e22, 1e300, 1e-300, 1e-310, 709.78, 709.79, 710.47, 710.48, 745.13, 745.14, 1075,
    Math.PI, Math.PI / 2, Math.PI * 1e6, 45.553093477052, Math.BitDecrement(1), Math.BitIncrement(1), 1L << 53,
    (1L << 53) - 1, double.Epsilon, double.MaxValue, float.MaxValue, double.PositiveInfinity, double.NaN,
];
edges = [.. edges, .. edges.Select(x => -x)];

Compare("Sin", 1, x => (D.Sin(x[0]), Math.Sin(x[0])), x => (F.Sin(x[0]), MathF.Sin(x[0])));
Compare("Cos", 1, x => (D.Cos(x[0]), Math.Cos(x[0])), x => (F.Cos(x[0]), MathF.Cos(x[0])));
Compare("Tan", 1, x => (D.Tan(x[0]), Math.Tan(x[0])), x => (F.Tan(x[0]), MathF.Tan(x[0])));
Compare("Asin", 1, x => (D.Asin(x[0]), Math.Asin(x[0])), x => (F.Asin(x[0]), MathF.Asin(x[0])));
Compare("Acos", 1, x => (D.Acos(x[0]), Math.Acos(x[0])), x => (F.Acos(x[0]), MathF.Acos(x[0])));
Compare("Atan", 1, x => (D.Atan(x[0]), Math.Atan(x[0])), x => (F.Atan(x[0]), MathF.Atan(x[0])));
Compare("Sinh", 1, x => (D.Sinh(x[0]), Math.Sinh(x[0])), x => (F.Sinh(x[0]), MathF.Sinh(x[0])));
Compare("Cosh", 1, x => (D.Cosh(x[0]), Math.Cosh(x[0])), x => (F.Cosh(x[0]), MathF.Cosh(x[0])));
Compare("Tanh", 1, x => (D.Tanh(x[0]), Math.Tanh(x[0])), x => (F.Tanh(x[0]), MathF.Tanh(x[0])));
Compare("Asinh", 1, x => (D.Asinh(x[0]), Math.Asinh(x[0])), x => (F.Asinh(x[0]), MathF.Asinh(x[0])));
Compare("Acosh", 1, x => (D.Acosh(x[0]), Math.Acosh(x[0])), x => (F.Acosh(x[0]), MathF.Acosh(x[0])));
Compare("Atanh", 1, x => (D.Atanh(x[0]), Math.Atanh(x[0])), x => (F.Atanh(x[0]), MathF.Atanh(x[0])));
Compare("Exp", 1, x => (D.Exp(x[0]), Math.Exp(x[0])), x => (F.Exp(x[0]), MathF.Exp(x[0])));
Compare("Cbrt", 1, x => (D.Cbrt(x[0]), Math.Cbrt(x[0])), x => (F.Cbrt(x[0]), MathF.Cbrt(x[0])));
Compare("Log", 1, x => (D.Log(x[0]), Math.Log(x[0])), x => (F.Log(x[0]), MathF.Log(x[0])));
Compare("Log2", 1, x => (D.Log2(x[0]), Math.Log2(x[0])), x => (F.Log2(x[0]), MathF.Log2(x[0])));
Compare("Log10", 1, x => (D.Log10(x[0]), Math.Log10(x[0])), x => (F.Log10(x[0]), MathF.Log10(x[0])));
Compare("Atan2", 2, x => (D.Atan2(x[0], x[1]), Math.Atan2(x[0], x[1])),
    x => (F.Atan2(x[0], x[1]), MathF.Atan2(x[0], x[1])));
Compare("Pow", 2, x => (D.Pow(x[0], x[1]), Math.Pow(x[0], x[1])), x => (F.Pow(x[0], x[1]), MathF.Pow(x[0], x[1])));
Compare("Remainder", 2, x => (Arithmetic.Remainder(x[0], x[1]), x[0] % x[1]),
    x => ((float)Arithmetic.Remainder(x[0], x[1]), x[0] % x[1]));
Compare("FusedMultiplyAdd", 3, x => Fused(x[0], x[1], x[2]), x => FusedSingle(x[0], x[1], x[2]));
Compare("FusedCancelling", 2, x => Fused(x[0], x[1], -x[0] * x[1]), x => FusedSingle(x[0], x[1], -x[0] * x[1]));

(double, double) Fused(double x, double y, double z) => (D.FusedMultiplyAdd(x, y, z), Math.FusedMultiplyAdd(x, y, z));

(float, float) FusedSingle(float x, float y, float z) => (F.FusedMultiplyAdd(x, y, z), MathF.FusedMultiplyAdd(x, y, z));

double Sample() => random.Next(6) switch
{
    0 => BitConverter.Int64BitsToDouble(random.NextInt64()) * (random.Next(2) * 2 - 1),
    1 => random.Next(-50, 50),
    2 => 1 + Math.ScaleB(random.NextDouble() - 0.5, -random.Next(50)),
    3 => (random.NextDouble() - 0.5) * 1500,
    _ => Math.ScaleB(random.NextDouble() - 0.5, random.Next(-8, 8)),
};

void Compare(string name, int arity, Func<double[], (double, double)> wide, Func<float[], (float, float)> narrow)
{
    double[][] cases = [[]];
    for (int i = 0; i < arity; i++)
        cases = [.. cases.SelectMany(start => edges.Select(edge => (double[])[.. start, edge]))];
    cases = [.. cases, .. Enumerable.Range(0, samples).Select(_ => new double[arity].Select(_ => Sample()).ToArray())];
    Report(name, [.. cases.Select(wide).Select(x => Distance(x.Item1, x.Item2, BitConverter.DoubleToInt64Bits))]);
    var singles = cases.Select(x => narrow(Array.ConvertAll(x, value => (float)value)));
    Report(name + "F", [.. singles.Select(x => Distance(x.Item1, x.Item2, SingleBits))]);
}

long SingleBits(double value) => BitConverter.SingleToInt32Bits((float)value);

// A wrong sign, even of zero, and a wrong NaN are as far off as can be.
long Distance(double ours, double theirs, Func<double, long> bits)
{
    if (double.IsNaN(ours) || double.IsNaN(theirs))
        return ours.Equals(theirs) ? 0 : long.MaxValue;
    return double.IsNegative(ours) == double.IsNegative(theirs) ? Math.Abs(bits(ours) - bits(theirs)) : long.MaxValue;
}

void Report(string name, long[] distances) =>
    Console.WriteLine($"{name} {distances.Length} {distances.Count(distance => distance != 0)} {distances.Max()}");

namespace Stackmark
{
    sealed class ReplacesAttribute(string type) : Attribute
    {
        public string Type { get; } = type;
    }
}
