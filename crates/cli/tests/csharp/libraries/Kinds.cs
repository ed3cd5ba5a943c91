using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Runtime.InteropServices.JavaScript;

namespace Kinds;

public static partial class Echo
{
    [JSExport] public static bool Not(bool value) => !value;
    [JSExport] public static char Next(char value) => (char)(value + 1);
    [JSExport] public static byte Byte(byte value) => (byte)(value + 1);
    [JSExport] public static short Short(short value) => (short)(value - 1);
    [JSExport] public static int Int(int value) => value + 1;
    [JSExport] public static float Float(float value) => value / 3;
    [JSExport] public static double Double(double value) => -value;
    [JSExport] public static int? Maybe(int? value) => value * 2;
    [JSExport] public static string Text(string value) => value + value.Length;
    [JSExport] public static string? MaybeText(string? value) => value?.ToUpperInvariant();
    [JSExport] public static byte[] Bytes(byte[] value) => [.. value.Reverse()];
    [JSExport] public static double[] Halves(int[] values) => Array.ConvertAll(values, value => value / 2.0);

    [JSExport]
    [return: JSMarshalAs<JSType.BigInt>]
    public static long Long([JSMarshalAs<JSType.BigInt>] long value) => value + 1;

    [JSExport]
    [return: JSMarshalAs<JSType.Number>]
    public static long Square([JSMarshalAs<JSType.Number>] long value) => value * value;
}

public static partial class State
{
    static int total;

    [ModuleInitializer]
    internal static void Start() => total = 100;

    [JSExport] public static int Add(int amount) => total += amount;
    [JSExport] public static void Print(string text) => Console.WriteLine(text);
    [JSExport] public static string Chance() => $"{Guid.NewGuid()} {DateTime.UtcNow.Ticks} {"text".GetHashCode()}";
    [JSExport] public static int Measure(byte[] data) => total += data.Length;
    [JSExport] public static void Quit() => Environment.Exit(3);
    [JSExport] public static int Deep(int depth) => depth == 0 ? 0 : 1 + Deep(depth - 1) % 7;

    [JSExport]
    public static int Share(int parts)
    {
        int before = total;
        try
        {
            return before / parts; // divides
        }
        finally
        {
            total++;
        }
    }

    [JSExport]
    public static void Wrap() => throw new InvalidOperationException("outer", new FormatException("inner"));
}

public static partial class Host
{
    [JSImport("text.ask", "host")] private static partial string Ask(string question, int round);
    [JSImport("globalThis.Math.max")] private static partial double Max(double one, double other);

    [JSExport] public static double AtLeastOne(double value) => Max(value, 1);
    [JSExport] public static string Pass(string question) => Ask(question, 0);

    [JSExport]
    public static string Guard(string question)
    {
        try
        {
            return Ask(question, 0);
        }
        catch (JSException error)
        {
            return "caught " + error.Message;
        }
    }

    /// <summary>The host calls back, and only this frame keeps the objects alive meanwhile.</summary>
    [JSExport]
    public static string Keep(int rounds)
    {
        var answers = new List<string>();
        for (int round = 0; round < rounds; round++) answers.Add(Ask("again", round) + round);
        return string.Join(",", answers);
    }

    [JSExport]
    public static int Churn()
    {
        GC.Collect(); // collects
        return Enumerable.Range(0, 200).Select(number => new string('x', number % 9)).ToList().Count;
    }
}

public static class Plain
{
    [DllImport("env", EntryPoint = "scale"), WasmImportLinkage] static extern float Scale(float value, long by);

    [UnmanagedCallersOnly(EntryPoint = "scaled")] public static float Scaled(float value, byte by) => Scale(value, by) + 1;
    [UnmanagedCallersOnly(EntryPoint = "flip")] public static uint Flip(uint bits) => ~bits;
    [UnmanagedCallersOnly(EntryPoint = "divide")] public static int Divide(int one, int other) => one / other;
}
