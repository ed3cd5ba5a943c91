// Long runs, calls that are suspended, and objects that change. The first argument picks one.
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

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

[StructLayout(LayoutKind.Explicit)]
sealed class Broad
{
    [FieldOffset(0)] public int First;
    [FieldOffset(20_000)] public int Last;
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
        "sift" => Sift(-40),
        "scatter" => Scatter(),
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
        foreach (var item in Nested()) // nests
            sum += item;
        return sum - 8; // consumed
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

    static IEnumerable<int> Nested()
    {
        try
        {
            try
            {
                yield return 1; // nested 1
                audits++; // nested 2
            }
            finally
            {
                foreach (var item in From(0)) audits++; // nested 3
            } // nested 4
        }
        finally
        {
            audits++; // nested 5
        } // nested 6
        audits++; // nested 7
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

    static int Sift(int from)
    {
        int sum = 0, captured = 0;
        Func<int> peek = () => captured;
        for (int i = from; i < 200; i++)
        {
            long wide = (long)Opaque(i) * 1_000_000_007;
            uint hash = (uint)i * 2654435761;
            ulong huge = (ulong)wide;
            sbyte small = (sbyte)(i * 5);
            float single = i * 0.1f;
            double real = i % 50 == 0 ? double.NaN : i / 8.0;
            bool odd = (i & 1) == 1;
            string? name = i % 9 == 0 ? null : "n";
            int dropped = Opaque(i * 3);
            captured = Opaque(dropped) % 11;
            Math.DivRem(i, 7, out int rest);
            sum += Halve(i) + peek(); sum ^= 1; // sifts
            sum += (int)(wide + hash + (long)huge + small + single) + (odd || real > 1 || name == null ? rest : 0);
            Spin(i & 7);
        }
        return 0;
    }

    static int Halve(int whole) => whole / 2; // halves

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Spin(int turns)
    {
        do audits += turns; // spins
        while (--turns > 0);
    }

    static int Scatter()
    {
        var (cells, broad, list) = (new long[300_000], new Broad(), new List<Node>());
        for (int i = 1; i < 400; i++)
        {
            cells[i * 7919 % cells.Length] = i;
            Array.Fill(cells, i, i * 601, i % 3);
            Array.Copy(cells, i * 300, cells, i * 700, i * 13);
            cells.AsSpan(i * 500, i).Clear();
            Unsafe.InitBlock(ref Unsafe.As<long, byte>(ref cells[i * 730]), (byte)i, 56_000);
            (broad.First, broad.Last) = (i, -i);
            list.Add(new Node(i, null));
            if (i % 150 == 0) GC.Collect();
        }
        return 0;
    }

    static int Deep(int depth) => Deep(depth + 1) + 1; // recurs

    static int Print()
    {
        while (true) Console.Write(Environment.TickCount64 < 0 ? "" : new string('x', 1000)); // prints
    }
}
