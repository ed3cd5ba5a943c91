// A comment that starts with `=` has the hits of each arm of each decision on its line, from the fewest. No other line
// has a decision. One that starts with `!` marks a line that never runs, and all others that have code do.
#pragma warning disable CS0649, CS8509
using System.CodeDom.Compiler;
using System.Diagnostics.CodeAnalysis;

Console.WriteLine("FAIL one test");
Console.Error.WriteLine("1 failed");
foreach (var day in new[] { "mon", "tue", "wed", "thu", "fri", "sat", "sun", "other", "mon" }) //= 1 9
    Switches.Day(day);
foreach (var item in new object[] { 1, -1, 2L, "abc" }) //= 1 4
    Switches.Kind(item);
Switches.Nested(1, 2);
Switches.Sections(3);
Plumbing.Run(1, null, "a", [1]);
await Resumed.Run();
_ = new Box<int>().Get() + new Box<long>().Get();
if (args.Length > 0) new Box<byte>().Get(); //= 0 1
_ = new Item(1).Id + new Fields().Count + new Twins().GetHashCode();
return 1;

static class Switches
{
    public static int Day(string name)
    {
        switch (name) //= 1 1 1 1 1 1 1 2
        {
            case "mon": return 1;
            case "tue": return 2;
            case "wed": return 3;
            case "thu": return 4;
            case "fri": return 5;
            case "sat": return 6;
            case "sun": return 7;
            default: return 0;
        }
    }

    public static int Kind(object item) => item
        switch //= 1 1 2
        {
            int number when number > 0 => 1,
            int or long => 2,
            string { Length: > 2 } => 3,
        };

    public static int Nested(int outer, int inner)
    {
        if (outer switch //= 0 1 | 0 1
        {
            1 => inner switch { 1 => true, _ => false }, //= 0 1
            _ => true, //!
        })
            return 1; //!
        return outer switch { 1 => 5, _ => 6 } + (inner > 1 ? 1 : 2); //= 0 1 | 0 1
    }

    public static void Sections(int value)
    {
        switch (value) //= 0 0 0 1
        {
            case 1:
            case 2:
                break; //!
            case 3 when value > 2 || value < 0:
                break;
            case 100:
                break; //!
        }
    }
}

static class Plumbing
{
    public static unsafe void Run(int? some, int? none, object item, int[] items)
    {
        int? sum = some + none;
        string text = "a" + item;
        fixed (int* first = items) *first = 1;
        lock (item) sum++;
        bool same = (text, sum) == ("b", 2);
        text = same ? "x" + item : Call(() => "y"); //= 0 1
        if (text[0] is 'a' or 'e' or 'i' or 'o' or 'u' or 'y') sum++; //= 0 1
        sum = none ?? text.Length; //= 0 1
    }

    static string Call(Func<string> make) => make();
}

static class Resumed
{
    public static async Task Run()
    {
        await Task.Yield();
        await foreach (int item in None()) //= 0 1
            Console.WriteLine(item); //!
        try { await Retry(); } catch (FormatException) { }
        if (await Truth()) //= 0 1
            _ = await Truth() ? 1 : 2; //= 0 1
        switch (await Truth()) //= 0 1
        {
            case true:
                try { await Truth(); } finally { await Truth(); }
                break;
            default:
                break; //!
        }
        foreach (int item in Two()) { } //= 1 2
    }

    static async Task<bool> Truth() => await Task.Run(() => true);

    static async IAsyncEnumerable<int> None()
    {
        await Task.Yield();
        yield break;
    }

    static IEnumerable<int> Two()
    {
        try
        {
            yield return 1;
            yield return 2;
        }
        finally
        {
            GC.KeepAlive(null);
        }
    }

    static async Task Retry()
    {
        try
        {
            throw new FormatException();
        }
        catch (FormatException)
        {
            await Task.Yield();
            throw;
        }
    }
}

class Box<T>
{
    public T? Get() => default;

    public void Put<U>(U item) { } //!
}

record Item(int Id);

class Twins
{
    readonly int first = 1;

    public Twins() { }

    public Twins(int first) => this.first = first; //!
}

class Fields
{
    static readonly int most = 3;

    public int Count { get; set; } = most;

    [ExcludeFromCodeCoverage]
    public int Excluded => Count > 0 ? 1 : 2;

    [ExcludeFromCodeCoverage]
    static async Task Dump(int[] items)
    {
        await Task.Yield();
        Console.WriteLine(items.Count(item => item > 0 && IsOdd(item)));
        static bool IsOdd(int item) => item % 2 == 1;
    }
}

[ExcludeFromCodeCoverage]
class Excluded
{
    readonly Func<int> make = () => 1;

    class Inner
    {
        int Get() => 1;
    }
}

[GeneratedCode("tool", "1.0")]
class Generated
{
    int Get() => 1;
}

static partial class Patterns
{
    [System.Text.RegularExpressions.GeneratedRegex(@"\d+")]
    public static partial System.Text.RegularExpressions.Regex Digits();
}
