// This is compiled with Roslyn's optimizations. A comment that starts with `=` has the hits of each arm of each decision
// on its line, from the fewest. No other line has a decision.
#pragma warning disable CS1998, CS8509
using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading.Tasks;

foreach (int number in new[] { 1, 2, 2, 50, 50, 50 }) //= 1 6
{
    Switches.Ranges(number);
    Switches.Throws(number);
    Switches.Within(number, 1);
    Switches.Kind(number);
    Switches.Day("d" + number);
    Switches.Plain("d" + number, number);
}
Switches.Kind("abc");
for (int twice = 0; twice < 2; twice++) //= 1 2
{
    _ = Loops.Items(3).Count() + Loops.Turns().Take(3).Count();
    await Loops.Waits(3);
    await Loops.Tries(3);
    await Loops.Never(3);
    await Loops.Streams(3).CountAsync();
}

static class Switches
{
    public static int Ranges(int number) => number switch { 1 => 5, 2 or 3 or 4 => 6, > 9 and < 99 => 7, _ => 8 }; //= 0 1 2 3

    public static int Throws(int number) => number switch { < 0 => throw new Exception(), 1 => 5, 2 or 50 => 6, _ => throw new Exception() }; //= 0 0 1 5

    public static int Within(int outer, int inner) => outer switch { 1 => inner switch { 1 => 3, _ => 4 }, 2 => inner > 1 ? 5 : 6, _ => 7 }; //= 1 2 3 | 0 1 | 0 2

    public static int Kind(object item) => item switch { int number when number > 1 => 1, int or long => 2, string { Length: > 2 } => 3 }; //= 1 1 5

    public static int Day(string name) => name switch { "d1" => 1, "d2" => 2, "d3" => 3, "d4" => 4, "d5" => 5, "d6" => 6, "d7" => 7, _ => 0 }; //= 0 0 0 0 0 1 2 3

    [System.Diagnostics.CodeAnalysis.ExcludeFromCodeCoverage]
    public static int Excluded(int number)
    {
        return Sign();
        int Sign() => number > 0 ? Math.Abs(number) : -1;
    }

    public static int Plain(string name, int number)
    {
        switch (name) //= 1 2 3
        {
            case "d1":
                return 1;
            case "d2" or "d3":
                number++;
                break;
        }
        switch (number) //= 0 2 3
        {
            case 3:
                return 2;
            case 4:
                return 3;
            default:
                return 4;
        }
    }
}

static class Loops
{
    public static IEnumerable<int> Items(int left)
    {
        while (left-- > 0) //= 2 6
            yield return left;
    }

    public static IEnumerable<int> Turns()
    {
        while (true)
        {
            yield return 1;
            yield return 2;
        }
    }

    public static async Task Waits(int left)
    {
        do await Task.Yield();
        while (--left > 0); //= 2 4
    }

    public static async Task Tries(int left)
    {
        try
        {
            while (true)
            {
                await Task.Yield();
                if (--left == 0) return; //= 2 4
            }
        }
        catch (FormatException) { }
    }

    public static async Task Never(int left)
    {
        while (--left > 0) GC.KeepAlive(null); //= 2 4
    }

    public static async IAsyncEnumerable<int> Streams(int left)
    {
        while (left-- > 0) //= 2 6
        {
            await Task.Yield();
            yield return left;
        }
    }
}
