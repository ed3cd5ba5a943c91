// The program that other debuggers are tried on. Tests find its lines by the comments at their ends.
using System.Runtime.CompilerServices;

var order = new Order { Customer = "Zoë", Amounts = [3, 4, 5], Size = Size.Large };
Console.WriteLine(Shop.Total(order, args.Length + 0.5, args.Length - 7)); // main
if (args.Length > 0)
    Shop.Trap();
Shop.Reserve(Shop.Count(args.Length + 2, 10) - 47);
throw new InvalidOperationException("closed"); // unhandled

enum Size { Small, Large }

struct Spot
{
    public int Row;
    public float Height;
    public long Floor;
}

class Order
{
    public string? Customer;
    public int[] Amounts = [];
    public Size Size;
}

static class Shop
{
    static int calls = 40;

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static string Total(Order order, double discount, int debt)
    {
        long sum = (1L << 40) + debt;
        var spot = new Spot { Row = debt * 2, Height = (float)discount, Floor = -5_000_000_000 };
        foreach (int amount in order.Amounts)
        {
            sum += Doubled(amount); // loop
            calls++; // next
        }
        return order.Customer + " " + sum + " " + discount + debt + spot.Row + spot.Height + calls;
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    static int Doubled(int single)
    {
        int twice = Same(single) * 2;
        return Same(twice) + single - Same(single); // inlined
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Same(int value) => value;

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Count(int depth, int step)
    {
        if (depth == 0)
            return Same(step); // deepest
        int above = step - depth;
        int below = Count(depth - 1, step + 1); // recursion
        return Same(below) + above + step - 1;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void Reserve(int count)
    {
        Span<int> seats = stackalloc int[count];
        int captured = count * 11, last = count - 1;
        Func<int> read = () => captured;
        try
        {
            seats[last] = read(); // stackalloc
            throw new FormatException();
        }
        catch (FormatException)
        {
            Console.WriteLine(seats[last] + captured); // funclet
        }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static unsafe void Trap()
    {
        _ = "😀"; *(int*)0xFFFF_FFF0 = calls; // trap
    }
}
