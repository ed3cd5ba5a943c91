// Source whose IL is not in the order of its sequence points: an `await`, a switch expression or a pattern within an
// expression is moved before it. A comment that starts with `=` has the hits of each arm of each decision on its line,
// from the fewest. No other line has a decision. Each method of `Loops` is called twice.
#pragma warning disable CS1998, CS8509
using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading.Tasks;

foreach (int number in new[] { 1, 2, 2, 50, 50, 50 }) //= 1 6
{
    await Awaits.Arm(number);
    await Awaits.Subject(number);
    await Awaits.Guard(number);
    await Awaits.Operand(number);
    await Awaits.Within(number, 1);
    await Awaits.Condition(number);
    await Awaits.Statement(number);
    await Awaits.Beside(number);
    await Awaits.Tasks(number);
    await Awaits.Sections(number);
    await Awaits.Otherwise(number);
    Mixed.Two(number);
    Mixed.Condition(number);
    Mixed.Choice(number);
    Mixed.Guard(number);
    Mixed.Chain(number);
    Mixed.Checked(number, "");
    Mixed.Refuses(number);
    Mixed.Pattern(number);
    await Awaits.Tests(number);
}
for (int twice = 0; twice < 2; twice++) //= 1 2
{
    await Loops.Retries(3);
    await Loops.RetriesAtOnce(3);
    await Loops.Uses(3);
    await Loops.Mixed(3);
    await Loops.Label(3);
    await Loops.Tries(3);
    await Loops.Cleans(3);
    await Loops.Streams(3).CountAsync();
    await Loops.Chooses(3);
    _ = Loops.Guards(3).Count();
}

static class Awaits
{
    static async Task<int> Later(int number)
    {
        await Task.Yield();
        return number;
    }

    public static async Task<int> Arm(int number) => number switch { 1 => await Later(5), 2 or 3 or 4 => 6, > 9 and < 99 => await Later(7) + await Later(1), _ => 8 }; //= 0 1 2 3

    public static async Task<int> Subject(int number) => await Later(number) switch { 1 => 5, 2 or 3 => await Later(6), 50 => 7 }; //= 1 2 3

    public static async Task<int> Guard(int number) => number switch { 1 => 5, > 1 when await Later(number) > 2 => 6, < 0 => throw new Exception(), _ => 7 }; //= 0 1 2 3

    public static async Task<int> Operand(int number)
    {
        int sum = await Later(1) + number switch { 1 => 5, 2 or 7 => await Later(6), _ => 7 } + await Later(2); //= 1 2 3
        return sum;
    }

    public static async Task<int> Within(int outer, int inner) => outer switch { 1 => inner switch { 1 => await Later(3), _ => 4 }, 2 => inner > 1 ? await Later(5) : 6, _ => 7 }; //= 1 2 3 | 0 1 | 0 2

    public static async Task<int> Condition(int number)
    {
        if (number switch { 1 => await Later(1) > 0, 2 or 9 => true, _ => false }) //= 3 3 | 1 2 3
            return 1;
        return 0;
    }

    public static async Task<int> Statement(int number)
    {
        switch (number switch { 1 => await Later(1), 2 or 9 => 1, _ => 3 }) //= 0 3 3 | 1 2 3
        {
            case 1:
                return await Later(1);
            case 2:
                return 2;
            default:
                return 3;
        }
    }

    public static async Task<int> Beside(int number)
    {
        try
        {
            return Math.Max(number switch { 1 => 5, 2 or 9 => 6, _ => 7 }, await Later(1)); //= 1 2 3
        }
        catch (FormatException) { return 0; }
    }

    public static async Task<int> Tasks(int number) => await (number switch { 1 => Later(5), 2 or 9 => Later(6), _ => Later(7) }); //= 1 2 3

    public static async Task<int> Sections(int number)
    {
        switch (number) //= 1 2 3
        {
            case 1:
                return 1;
            case > 1 when await Later(number) > 2:
                return 2;
            default:
                return 3;
        }
    }

    public static async Task Tests(int number)
    {
        if (await Later(number) > 1) //= 1 5
            number = 1;
        await using (new System.IO.MemoryStream())
            while (await Later(number--) > 0) { } //= 6 6
    }

    public static async Task<bool> Otherwise(int number) => number switch //= 1 5
    {
        1 => false,
        _ => number > 2 && await Later(number) > 0, //= 2 3
    };
}

static class Mixed
{
    public static int Two(int number) => number switch { 1 => 5, _ => 6 } + number switch { 2 or 9 => 1, 50 => 2, _ => 3 }; //= 1 5 | 1 2 3

    public static int Condition(int number)
    {
        if (number //= 3 3
            switch //= 1 2 3
            {
                1 => true,
                2 => number > 0,
                _ => false,
            })
            return 1;
        return 0;
    }

    public static int Choice(int number) => number > 1 //= 1 5
        ? number switch { 2 => 1, _ => 2 } //= 2 3
        : number switch { 1 => 3, _ => 4 }; //= 0 1

    public static int Guard(int number)
    {
        switch (number) //= 1 2 3
        {
            case 1:
                return 1;
            case > 1 when number switch { 50 or 60 => true, _ => false }: //= 2 3
                return 2;
            default:
                return 3;
        }
    }

    public static int Chain(int number) => (number switch { 1 => 5, 2 => 5, _ => 6 }) switch { 5 => 1, _ => 2 }; //= 1 2 3 | 3 3

    public static int Checked(int number, string text) => number switch //= 1 2 3
    {
        1 => (text ?? throw new Exception()).Length, //= 0 1
        2 => number > 1 ? text switch { "" => 1, _ => 2 } : 3, //= 0 2 | 0 2
        _ => 4,
    };

    public static int Refuses(int number)
    {
        int first = number switch { 0 => throw new Exception(), _ => 1 }; //= 0 6
        return first + number switch { 1 or 2 or 50 => 1, _ => throw new Exception() }; //= 0 6
    }

    public static int Pattern(int number) => number switch //= 1 5
    {
        1 => 0,
        _ => number + 1 is 3 or 7 or 12 ? 1 : 2, //= 2 3
    };
}

static class Loops
{
    public static async Task Retries(int left)
    {
        while (left-- > 0) //= 2 6
        {
            try { await Task.Yield(); }
            catch (FormatException) { }
        }
    }

    public static async Task RetriesAtOnce(int left)
    {
        while (true)
        {
            try
            {
                await Task.Yield();
                if (--left == 0) return; //= 2 4
            }
            catch (FormatException) { }
        }
    }

    public static async Task Uses(int left)
    {
        do
        {
            using var stream = new System.IO.MemoryStream();
            await Task.Yield();
            await Task.Yield();
        }
        while (--left > 0); //= 2 4
    }

    public static async Task Mixed(int left)
    {
        do
        {
            try { await Task.Yield(); }
            catch (FormatException) { }
            await Task.Yield();
        }
        while (--left > 0); //= 2 4
    }

    public static async Task Label(int left)
    {
        again:
        try
        {
            await Task.Yield();
            if (--left > 0) goto again; //= 2 4
        }
        catch (FormatException) { }
    }

    public static async Task Tries(int left)
    {
        try
        {
            while (true)
            {
                try { await Task.Yield(); }
                finally { left--; }
                if (left == 0) return; //= 2 4
            }
        }
        catch (FormatException) { }
    }

    public static async Task Cleans(int left)
    {
        do
        {
            try { left--; }
            finally { await Task.Yield(); }
        }
        while (left > 0); //= 2 4
    }

    public static async Task<int> Chooses(int left) { while (left switch { 0 => false, _ => true }) { left--; await Task.Yield(); } return 0; } //= 2 6 | 2 6

    public static async IAsyncEnumerable<int> Streams(int left)
    {
        while (true)
        {
            try
            {
                await Task.Yield();
                yield return left;
                if (--left == 0) yield break; //= 2 4
            }
            finally { GC.KeepAlive(null); }
        }
    }

    public static IEnumerable<int> Guards(int left)
    {
        do
        {
            try { yield return left; }
            finally { left--; }
        }
        while (left > 0); //= 2 4
    }
}
