using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using System.Threading.Tasks;

struct Cell(int value)
{
    public int Value = value;
}

struct Pair(int x, long y, byte tag, double weight)
{
    public int X = x;
    public long Y = y;
    public byte Tag = tag;
    public double Weight = weight;

    public readonly long Sum => X + Y + Tag;

    public void Shift(int by)
    {
        X += by;
        Tag ^= (byte)by;
    }

    public static Pair operator +(Pair a, Pair b) => new(a.X + b.X, a.Y - b.Y, b.Tag, a.Weight + b.Weight);
}

struct Nest
{
    public Pair Inner;
    public short Rank;
    public Node Owner;
}

class Node(int count)
{
    public int Count = count;
    public float Ratio;
    public Pair Place;
    public Node? Next;

    public virtual int Step(int by) => Count += by;
}

sealed class Twice(int count) : Node(count)
{
    public override int Step(int by) => Count = 2 * Count - by;
}

sealed class Failure(int code) : Exception
{
    public int Code = code;
}

// Awaiting it always suspends. Only `Sink.Wait` resumes, so the order is the same everywhere.
struct Pause : INotifyCompletion
{
    public static readonly Queue<Action> Waiting = new();

    public bool IsCompleted => false;

    public Pause GetAwaiter() => this;

    public void OnCompleted(Action next) => Waiting.Enqueue(next);

    public void GetResult() { }
}

static class Sink
{
    public static ulong Hash;

    public static void Mix(long value) => Hash = (Hash ^ (ulong)value) * 1099511628211 + (Hash >> 29);

    // The bits of a NaN are the machine's to choose.
    public static void Real(double value) => Mix(double.IsNaN(value) ? 1 : BitConverter.DoubleToInt64Bits(value));

    public static void Money(decimal value) => Mix((long)(value * 1000) + value.Scale);

    // No operator overflows on two such numbers.
    public static decimal Fit(decimal value) => Math.Round(value % 1_000_000_000, 10);

    public static decimal Divisor(decimal value) => value == 0 ? 3 : value;

    public static T Wait<T>(Task<T> task)
    {
        while (!task.IsCompleted) Pause.Waiting.Dequeue()();
        return task.GetAwaiter().GetResult();
    }

    // It leaves a longer iterator halfway, whose `finally` blocks then run.
    public static IEnumerable<T> Few<T>(IEnumerable<T> items)
    {
        int count = 0;
        foreach (T item in items)
        {
            yield return item;
            if (++count == 4) break;
        }
    }

    public static T Last<T>(IEnumerable<T> items, T last)
    {
        foreach (T item in Few(items)) last = item;
        return last;
    }

    public static string Cut(string text) => text.Length > 12 ? text.Substring(5, 6) : text;

    public static void Swap<T>(ref T a, ref T b)
    {
        T first = a;
        a = b;
        b = first;
    }

    public static void Run(string name, Action test)
    {
        Hash = 0;
        Pause.Waiting.Clear();
        try
        {
            test();
        }
        catch (Exception exception)
        {
            name += " " + exception.GetType().Name;
        }
        Console.WriteLine(name + " " + Hash);
    }
}
