using System;
using System.Collections.Generic;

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

static class Sink
{
    public static ulong Hash;

    public static void Mix(long value) => Hash = (Hash ^ (ulong)value) * 1099511628211 + (Hash >> 29);

    // The bits of a NaN are the machine's to choose.
    public static void Real(double value) => Mix(double.IsNaN(value) ? 1 : BitConverter.DoubleToInt64Bits(value));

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
