// A comment that starts with `?` lists what a user asks the debugger when its line is about to run.
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Runtime.CompilerServices;

enum Grade : byte { Low = 1, High = 4 }

interface IWeighed
{
    int Weight { get; }
}

struct Size
{
    public int Width, Height;

    public int Area() => Width * Height;
}

abstract class Item
{
    public string Name = "item";
    public virtual int Price => 1;
}

sealed partial class Crate : Item, IWeighed
{
    public const int Most = 12;
    public Size Size;
    public Grade Grade = Grade.High;

    public Crate(int width)
    {
        Size = new Size { Width = width, Height = 5 };
    }

    public override int Price => Size.Width + 30;

    public int Weight
    {
        [MethodImpl(MethodImplOptions.NoInlining)]
        get
        {
            int area = Size.Area();
            return area + Tare;
        }
    }
}

static partial class Depot
{
    const long Limit = 1000;
    static int moves = 3;
    static long stocked;
    static short spare;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Opaque(int value) => value;

    static int Main()
    {
        int seed = Opaque(7);
        int sum = Stock(seed);
        sum += Count(seed - 4, 9);
        sum += Guarded(seed);
        sum += Captured(seed + 1);
        return sum > Limit ? 1 : 0;
    }

    static int Stock(int width)
    {
        const int Extra = 21;
        var crate = new Crate(width);
        Item item = crate;
        (int Low, long High) bounds = (width - 9, width + 2L);
        int? some = width + Extra;
        var grid = new short[1, 2];
        grid[0, 1] = (short)crate.Weight;
        object boxed = crate.Size;
        stocked += width;
        moves += item.Price; //? Extra; Limit; Crate.Most; moves; spare; item.Price; crate.Weight; crate.Tare; crate.Size.Height; item is Crate; item is IWeighed; crate is Item; bounds.Low; Grade.Low
        return some.Value + bounds.Low + grid[0, 1] + (boxed is Size ? 1 : 0);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Count(int times, int step)
    {
        int total = 100;
        for (int i = 1; i < times; i++)
        {
            int twice = Twice(i + step);
            int unused = twice - i;
            if (i > 1 && twice > 0)
                total += twice;
            else
                total -= Twice(step);
        }
        switch (total & 3)
        {
            case 0:
                step = 40;
                break;
            case 1:
                step = 50;
                break;
            default:
                step = 60;
                break;
        }
        Swap(ref total, ref step);
        return total;
    }

    static int Twice(int value)
    {
        int doubled = value + value;
        return doubled;
    }

    [DebuggerStepThrough]
    static void Swap<T>(ref T left, ref T right) => (left, right) = (right, left);
}
