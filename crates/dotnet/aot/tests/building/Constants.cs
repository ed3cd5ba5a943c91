// Prints each constant as the runtime has it: its name, the line that names it, and its value.

using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using static Printer;

const int limit = 2;
const long debt = -5_000_000_000;
const bool yes = true;
const char letter = 'я';
const float third = 1f / 3;
const double negativeZero = -0.0;
const decimal price = -79228162514264337593.543950335m, ten = 10.00m;
const Level level = Level.Low;
const DayOfWeek day = DayOfWeek.Friday;
const Box<int>.Side side = Box<int>.Side.Right;
const string greeting = "héllo 😀\0", empty = "", broken = "\ud800", latin = "\u00ff";
const string? absent = null;
const object? nothing = null;
const List<int>? noList = null;
const int[]? noArray = null;
Bytes(limit); Bytes(debt); Bytes(yes); Bytes(letter); Bytes(third); Bytes(negativeZero); Bytes(price); Bytes(ten);
Bytes(level); Bytes(day); Bytes(side);
Text(greeting); Text(empty); Text(broken); Text(latin); Text(absent); Text(nothing); Text(noList); Text(noArray);
{
    const byte width = 200;
    Bytes(width);
}
{
    const short width = -300;
    Bytes(width);
}
Console.Error.WriteLine(Limits.Scaled(args.Length) + Limits.Scaled(args.Length + 1) + Limits.Count().Sum() + Limits.Calls++);
Box<string>.Show();

Bytes(Limits.Most); Bytes(Limits.Rate); Bytes(Limits.Offset); Bytes(Limits.Size); Bytes(Limits.Usual); Bytes(Inner.Mark);
Text(Limits.Title); Text(Limits.Untitled); Text(Limits.Half);
Bytes(Box<string>.Sides, "Box.Sides");

Bytes(sbyte.MinValue); Bytes(byte.MaxValue); Bytes(short.MinValue); Bytes(ushort.MaxValue); Bytes(char.MaxValue);
Bytes(int.MaxValue); Bytes(uint.MaxValue); Bytes(long.MinValue); Bytes(ulong.MaxValue);
Bytes(float.MaxValue); Bytes(double.Epsilon); Bytes(double.NaN); Bytes(double.NegativeInfinity);
Bytes(decimal.MaxValue); Bytes(decimal.MinValue); Bytes(decimal.MinusOne); Bytes(Math.PI); Bytes(Math.E);

enum Level : sbyte { Low = -1, High = 1 }

enum Unused : ulong { Top = ulong.MaxValue }

static class Limits
{
    public const ushort Most = 65_000;
    public const decimal Rate = -1234567890123456789012.075m;
    public const nint Offset = -8;
    public const nuint Size = 4_000_000_000;
    public const Level Usual = Level.High;
    public const string Title = "Limits", Half = "a\udc00";
    public const string? Untitled = null;
    public static int Calls = 1;

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static int Scaled(int value)
    {
        const int factor = 7;
        Bytes(factor);
        return value * factor;
    }

    public static IEnumerable<int> Count()
    {
        const int step = 3;
        for (int i = 0; i < 6; i += step)
        {
            Bytes(step);
            yield return i;
        }
    }
}

static class Inner
{
    public const char Mark = '!';
}

class Box<T>
{
    public enum Side { Left, Right }

    public const int Sides = 4;

    public static void Show()
    {
        const List<T>? noItems = null;
        Text(noItems);
    }
}

/// <summary>Hides the class library's type of this name.</summary>
static class MathF { }

static class Printer
{
    public static void Bytes<T>(T value, [CallerArgumentExpression(nameof(value))] string name = "", [CallerLineNumber] int line = 0)
        where T : unmanaged =>
        Console.WriteLine($"{name} {line} bytes:{Convert.ToHexStringLower(MemoryMarshal.AsBytes(new ReadOnlySpan<T>(in value)))}");

    public static void Text(object? value, [CallerArgumentExpression(nameof(value))] string name = "", [CallerLineNumber] int line = 0) =>
        Console.WriteLine($"{name} {line} " + value switch
        {
            string text when text.EnumerateRunes().Contains(System.Text.Rune.ReplacementChar) => "unknown",
            string text => "text:" + Convert.ToHexStringLower(System.Text.Encoding.UTF8.GetBytes(text)),
            _ => "null",
        });
}
