// Long runs, calls that are suspended, and objects that change. The first argument picks one.
using System.Runtime.CompilerServices;

class Account
{
    public int Balance = 10;
    public decimal Limit;
}

sealed class Node(int key, Node? next)
{
    public int Key = key;
    public readonly Node? Next = next;
}

static class Travels
{
    static int audits;

    static int Main(string[] args) => args[0] switch
    {
        "churn" => Churn(int.Parse(args[1])),
        "await" => Outer().Result,
        "fail" => Fails().GetAwaiter().GetResult(),
        "yield" => Consume(),
        "watch" => Books(),
        "reuse" => Reuse(),
        "deep" => Deep(0),
        _ => Print(),
    };

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Opaque(int value) => value;

    static int Churn(int rounds)
    {
        int seed = Opaque(rounds * 3);
        long total = Opaque(seed);
        double mean = 0;
        for (int round = 0; round < rounds; round++)
        {
            Node? list = null; // round
            for (int i = 0; i < 20; i++) list = new Node(i ^ round, list);
            var scrap = new byte[200_000];
            scrap[round] = (byte)round;
            total += Sum(list) + scrap[round]; // sums
            mean += (total - mean) / (round + 1);
            try
            {
                if (round % 7 == 3) throw new InvalidOperationException(); // throws
            }
            catch (InvalidOperationException) when (round > 0)
            {
                total--;
            }
            finally
            {
                total ^= 1;
            }
            int[] keys = [round % 5, 3, round % 2];
            Array.Sort(keys, (a, b) => b - a);
            total += keys[0];
        }
        return (int)((total + (long)mean) % 100); // churned
    }

    static int Sum(Node? node) => node == null ? 0 : node.Key + Sum(node.Next);

    static async Task<int> Outer()
    {
        int before = Opaque(5); // outer 1
        var other = Inner(100); // outer 2
        int result = await Inner(before); // outer 3
        await Task.Delay(5); // outer 4
        return result + before + await other - 217; // outer 5
    }

    static async Task<int> Inner(int n)
    {
        int twice = n * 2; // inner 1
        await Task.Yield(); // inner 2
        twice++; // inner 3
        await Task.Yield(); // inner 4
        return twice; // inner 5
    }

    static async Task<int> Fails()
    {
        await Task.Yield();
        return Check(27); // checks
    }

    static int Check(int limit)
    {
        var label = "crate";
        if (label.Length < limit) throw new InvalidOperationException(label); // fails
        return 0;
    }

    static int Consume()
    {
        int sum = 0;
        foreach (var item in From(3)) // consumes
            sum += item;
        foreach (var item in Abandoned()) // abandons
            break;
        return sum - 7; // consumed
    }

    static IEnumerable<int> From(int start)
    {
        int at = start;
        try
        {
            yield return at++; // yield 1
            yield return at++; // yield 2
        }
        finally
        {
            Opaque(at); // finally
        }
    }

    static IEnumerable<int> Abandoned()
    {
        yield return 1; // abandoned
        yield return 2;
    }

    static int Books()
    {
        var books = new List<Account> { new(), new() }; // made
        int[] marks = [3, 1, 2];
        Corrupt(books); // corrupts
        Array.Sort(marks); // sorts
        int total = Opaque(4); // declares
        foreach (var account in books)
            total += Report(account, marks); // adds
        return total - 11; // reported
    }

    static void Corrupt(List<Account> all)
    {
        all[1].Balance = 10;
        all[1].Balance = -5; // culprit
        all[1].Limit = 12345678901234567890.5m; // limits
        audits++; // audits
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Report(Account account, int[] marks)
    {
        return account.Balance + marks[0]; // reports
    }

    static int Reuse()
    {
        for (int i = 0; i < 6; i++)
        {
            Use(i);
            GC.Collect();
        }
        return 0;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Use(int i)
    {
        Account last = Fresh();
        last.Balance = i + 20; // sets
        Opaque(last.Balance + i); // uses
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static Account Fresh() => new(); // fresh

    static int Deep(int depth) => Deep(depth + 1) + 1; // recurs

    static int Print()
    {
        while (true) Console.Write(Environment.TickCount64 < 0 ? "" : new string('x', 1000)); // prints
    }
}
