// Integer and floating-point instructions, conversions, and control flow. Operands come from arrays, so that Roslyn
// folds nothing.
using static System.Console;

int[] ints = [0, 1, -1, 7, -13, 33, 255, 46341, int.MaxValue, int.MinValue];
long[] longs = [0, 1, -1, 65, 3037000500, -3037000500, uint.MaxValue, 1L << 32, long.MaxValue, long.MinValue];
double[] doubles =
[
    0, -0.0, 0.5, -0.9, 2.5, -3.5, 255.9, 2147483647.5, -2147483648.9, 4294967296, 9223372036854775808, 1.8e19, -1e300,
    double.Epsilon, double.PositiveInfinity, double.NaN,
];

Pairs("int", ints, (a, b) => a + b, (a, b) => a - b, (a, b) => a * b, (a, b) => a / b, (a, b) => a % b,
    (a, b) => a << b, (a, b) => a >> b, (a, b) => a >>> b, (a, b) => a & ~b | -a ^ b, (a, b) => a < b ? 1 : 0);
Pairs("checked int", ints, (a, b) => checked(a + b), (a, b) => checked(a - b), (a, b) => checked(a * b));
Pairs("uint", Array.ConvertAll(ints, a => (uint)a), (a, b) => a / b, (a, b) => a % b, (a, b) => a <= b ? 1 : 0,
    (a, b) => checked(a + b), (a, b) => checked(a - b), (a, b) => checked(a * b));
Pairs("long", longs, (a, b) => a * b, (a, b) => a / b, (a, b) => a % b, (a, b) => a << (int)b, (a, b) => a >> (int)b,
    (a, b) => checked(a + b), (a, b) => checked(a - b), (a, b) => checked(a * b), (a, b) => (nint)a + (int)b);
Pairs("ulong", Array.ConvertAll(longs, a => (ulong)a), (a, b) => (long)(a / b), (a, b) => (long)(a % b),
    (a, b) => (long)checked(a + b), (a, b) => (long)checked(a - b), (a, b) => (long)checked(a * b),
    (a, b) => a > b ? 1 : 0);
Pairs("double", doubles, (a, b) => Bits(a + b), (a, b) => Bits(a * b), (a, b) => Bits(a / b), (a, b) => Bits(a % b),
    (a, b) => (a < b ? 1 : 0) + (a >= b ? 2 : 0) + (a != b ? 4 : 0) + (!(a > b) ? 8 : 0),
    (a, b) => Bits((float)a * (float)b + 0.1f), (a, b) => Bits((float)a % (float)b), (a, b) => Bits(Math.Min(a, b)),
    (a, b) => Bits(Math.Max(a, b)));

Each("from long", longs, a => (sbyte)a, a => (byte)a, a => (short)a, a => (char)a, a => (int)a, a => (uint)a,
    a => Bits((float)a), a => Bits((ulong)a), a => Bits((uint)a));
Each("checked from long", longs, a => checked((sbyte)a), a => checked((ushort)a), a => checked((int)a),
    a => checked((uint)a), a => (long)checked((ulong)a), a => checked((long)unchecked((ulong)a)));
Each("checked from int", ints, a => checked((byte)a), a => checked((short)a), a => checked((uint)a),
    a => (long)checked((ulong)a), a => checked((int)unchecked((uint)a)));
Each("from double", doubles, a => (int)a, a => (uint)a, a => (long)a, a => (long)(ulong)a, a => (int)(float)a,
    a => Bits(Math.Round(a)), a => Bits(Math.Floor(a)), a => Bits(Math.Ceiling(a)), a => Bits(Math.Sqrt(a)));
Each("checked from double", doubles, a => checked((byte)a), a => checked((int)a), a => checked((uint)a),
    a => checked((long)a), a => (long)checked((ulong)a));
Each("bits", longs, a => long.PopCount(a), a => long.LeadingZeroCount(a), a => long.TrailingZeroCount(a),
    a => long.RotateLeft(a, 9), a => int.RotateRight((int)a, 3), a => Math.BigMul(a, a, out _),
    a => (long)((Int128)a * a / 1000003 >> 40));
Each("flow", ints, a => Irreducible(a & 15), a => Dense(a), a => Sparse(a), a => Machine(a & 63), a => Named(a));
WriteLine(Ackermann(2, 3));

static long Bits(double value) => double.IsNaN(value) ? -1 : BitConverter.DoubleToInt64Bits(value);

// One line an operation: a digest of its results, and how many of each exception it threw.
static void Pairs<T>(string name, T[] values, params Func<T, T, long>[] operations)
{
    for (int i = 0; i < operations.Length; i++)
    {
        long digest = 0, overflows = 0, divisions = 0;
        foreach (T a in values)
        {
            foreach (T b in values)
            {
                try { digest = long.RotateLeft(digest, 7) * 31 + operations[i](a, b); }
                catch (OverflowException) { overflows++; }
                catch (DivideByZeroException) { divisions++; }
            }
        }
        WriteLine(name + " " + i + ": " + digest + " " + overflows + " " + divisions);
    }
}

static void Each<T>(string name, T[] values, params Func<T, long>[] operations)
{
    for (int i = 0; i < operations.Length; i++)
    {
        Write(name + " " + i + ":");
        foreach (T value in values)
        {
            try { Write(" " + operations[i](value)); }
            catch (OverflowException) { Write(" overflow"); }
        }
        WriteLine();
    }
}

// A loop with three ways in.
static int Irreducible(int n)
{
    int trail = 0;
    if (n % 3 == 1) goto second;
    if (n % 3 == 2) goto third;
first:
    trail = trail * 3 + 1;
    if (--n % 4 == 0 && n > 0) goto third;
second:
    trail = trail * 3 + 2;
    if (--n <= 0) return trail;
third:
    trail ^= n;
    if (--n % 2 == 0) goto first;
    goto second;
}

static int Dense(int n) => n switch { -1 => 5, 0 => 8, 1 => 13, 2 or 3 => 21, 5 => 34, 7 => 55, _ => -1 };

static int Sparse(long n) => n switch { int.MinValue => 1, < 0 => 2, 255 => 3, > 40000 and < 50000 => 4, _ => 5 };

static int Machine(int n)
{
    int steps = 0;
    switch (n % 3)
    {
        case 0: steps += 1; if ((n /= 2) > 0) goto case 2; break;
        case 1: steps += 10; if ((n -= 5) > 0) goto case 0; break;
        case 2: steps += 100; if (n % 2 == 0) goto case 0; goto case 1;
    }
    return steps;
}

static int Named(int n) => ("n" + n) switch
{
    "n0" => 1, "n1" => 2, "n-1" => 3, "n7" => 4, "n33" => 5, "n255" => 6, "n256" => 7, "n46341" => 8, _ => 0,
};

static int Ackermann(int m, int n) => m == 0 ? n + 1 : Ackermann(m - 1, n == 0 ? 1 : Ackermann(m, n - 1));
