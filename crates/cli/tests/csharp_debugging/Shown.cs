// The debugger must give for each argument of `Show` what `dotnet` does, when the next `Pause` is about to run. Only
// the build for `dotnet` defines REFERENCE, so the debugged program has no code for what only `Show` uses.
#pragma warning disable CS0169, CS0183, CS0184, CS0219, CS0414, CS0458, CS0464, CS0649, CS8321
using System.Collections;
using System.Collections.Concurrent;
using System.Collections.Frozen;
using System.Collections.Immutable;
using System.Collections.ObjectModel;
using System.Diagnostics;
using System.Numerics;
using System.Runtime.CompilerServices;
using System.Text;
using static Reference;

Keep(Tax.On(200)); // first
Keep(Helpers.Through(1)); // steps
Keep(Helpers.Hidden(2) + Library.Twice(3) + new Helpers().Size);
Keep(Helpers.Calls(value => // calls back
    value + 1)); // called back
North.Conf.Set(1);
South.Conf.Set(2);
Keep(Cache<int>.Add(5) + Cache<List<string>>.Add(6) + Cache<long>.Add(7));
new Derived().Look();
Cases.Times();
Cases.Collections();
Cases.Tuples((1, 2));
Cases.Operators();
Cases.Properties();
Cases.Constants();

static class Tax
{
    static readonly int Rate = 19;

    public static int On(int net)
    {
        net = net * Rate / 100; // before initializers
        return net; // after initializers
    }
}

class Helpers
{
    [DebuggerStepThrough]
    public static int Through(int n) => n + 1;

    [DebuggerHidden]
    public static int Hidden(int n) => n + 2;

    [DebuggerHidden]
    public int Size => 3;

    [DebuggerStepThrough]
    public static int Calls(Func<int, int> back) => back(1);
}

[DebuggerNonUserCode]
static class Library
{
    public static int Twice(int n) => 2 * n;
}

namespace North
{
    enum Mode { Cold = 1 }

    static class Conf
    {
        public static int Size, Spare;

        public static void Set(int n) => Size = Spare = n;
    }
}

namespace South
{
    enum Mode { Warm = 1 }

    static class Conf
    {
        public static int Size;
        static int Spare;

        public static void Set(int n)
        {
            Size = n;
            Show(Size); Show(Conf.Size); Show(South.Conf.Size); Show(North.Conf.Size); Show(global::North.Conf.Size);
            Show(Mode.Warm); Show(North.Mode.Cold); Show((Mode)1);
            Pause(); // in the south
            Inner.Conf.Set(30);
        }

        public static class Inner
        {
            public static class Conf
            {
                static int Depth;

                public static void Set(int n)
                {
                    Depth = n;
                    Action look = () =>
                    {
                        Show(Depth); Show(Size); Show(Conf.Depth); Show(South.Conf.Inner.Conf.Depth);
                        Pause();
                    };
                    look();
                }
            }
        }
    }
}

static class Cache<T>
{
    public const int Most = 9;
    public static int Hits;

    public static int Add(int n)
    {
        Hits += n;
        Show(Hits); Show(Cache<int>.Hits); Show(Most); Show(Cache<int>.Most); Show(Cache<List<string>>.Hits);
        Pause();
        return Hits;
    }
}

class Base
{
    protected static int Shared = 4;
    static int count = 40;
    readonly int secret = 1;
    public int Both = 10;

    public int Secret => secret + count;

    public void Look()
    {
        Keep(Shared + count + secret);
        Show(secret); Show(count); Show(Both); Show(this.Both); Show(((Derived)this).Both); Show(Derived.Shared);
        Pause();
    }
}

class Derived : Base
{
    readonly int secret = 2, count = 50;
    public new int Both = 20;
}

enum Slope : sbyte { Down = -1, Up = 1 }

interface IShape
{
    double Area { get; }
}

abstract class Shape : IShape
{
    public abstract double Area { get; }
    public virtual string Name { get; } = "shape";
    public double Twice => 2 * Area;
}

class Square(int side) : Shape
{
    public Square? Next;
    public double Weight = 0.5;
    public int? Rank;

    public override double Area => side * side;
    public override string Name => "square " + side;
    public int Length => Next is null ? 1 : 1 + Next.Length;
}

record Order(decimal Price, int Count)
{
    public static int Made = 3;
    int reads;

    public static long Next => Made + 1;
    public decimal Total => Price * Count;
    public bool IsLarge { get { return Total > 10; } }
    public Slope Trend => IsLarge ? Slope.Up : Slope.Down;
    public int Reads => ++reads;
    // A record's `ToString` calls each public getter, so only those that are not public have no code.
    public int Printed => ++reads;
    internal int Uncalled => ++reads;
    internal int Lowered => --reads;
    public int Fails => throw new InvalidOperationException();

    public string Label
    {
        get
        {
            var text = new StringBuilder();
            for (int i = 0; i < Count; i++) text.Append('*');
            return text.ToString();
        }
    }

    public (int Whole, List<int> Parts) Split => (Count, [Count - 1, 1]);
    public Size Box => new(Count, 2);
}

struct Size(int width, int height) : IShape
{
    public int Width = width, Height = height;

    public readonly double Area => Width * Height;

    public readonly long Steps
    {
        get
        {
            long sum = 0;
            for (int i = 0; i < Width; i++) sum += Height;
            return sum;
        }
    }
}

/// Keys with one hash.
record struct Clash(int Id)
{
    public override readonly int GetHashCode() => Id % 2;
}

static class Cases
{
    static (string Name, int Age) eldest;

    public static void Times()
    {
        var utc = new DateTime(2031, 3, 4, 5, 6, 7, DateTimeKind.Utc);
        DateTime plain = new DateTime(2024, 2, 29).AddTicks(1234567), least = default, most = DateTime.MaxValue;
        var zoned = new DateTimeOffset(plain, new TimeSpan(-5, -30, 0));
        TimeSpan span = new(1, 30, 0), back = -new TimeSpan(3, 4, 5, 6, 7);
        var (day, noon) = (new DateOnly(1999, 12, 31), new TimeOnly(12, 0, 1));
        DateTime? maybe = utc;
        Show(utc); Show(plain); Show(least); Show(most); Show(zoned); Show(span); Show(back); Show(day); Show(noon);
        Show(maybe); Show(utc - plain); Show(utc + span); Show(zoned - back); Show(-back); Show(span + back);
        Show(utc > plain); Show(span == back); Show(maybe.Value.Year); Show(utc.Month); Show(plain.DayOfYear);
        Show(utc.DayOfWeek); Show(utc.Kind); Show(utc.Date); Show(plain.Millisecond); Show(plain.Ticks); Show(day.Day);
        Show(zoned.Hour); Show(zoned.Offset); Show(zoned.UtcDateTime); Show(back.Days); Show(back.Minutes);
        Show((utc - plain).TotalDays); Show(span.TotalMinutes); Show(noon.Second); Show(utc.TimeOfDay);
        var id = new Guid(0x00112233, 0x4455, 0x6677, 0x88, 0x99, 0xaa, 0xbb, 0xcc, 0xdd, 0xee, 0xff);
        Int128 wide = -5;
        UInt128 vast = UInt128.MaxValue;
        BigInteger small = -7, big = -(BigInteger.One << 100);
        Half half = (Half)(-1.5f);
        object boxed = id;
        Show(id); Show(boxed); Show(boxed is Guid); Show(wide); Show(vast); Show(small); Show(big); Show((float)half);
        Show(wide * long.MaxValue); Show(vast + 2); Show(big * big + small); Show(big < small); Show((long)wide);
        Pause(); // times
    }

    public static void Collections()
    {
        int[] numbers = [5, 3, 9, 1, 7, 2, 8, 12, 11, 4];
        var ages = new Dictionary<int, int> { [30] = 1, [10] = 2, [20] = 3 };
        var (sortedSet, linked) = (new SortedSet<int>(numbers), new LinkedList<int>(numbers));
        var (sorted, sortedList) = (new SortedDictionary<int, int>(ages), new SortedList<int, int>(ages));
        var ordered = new OrderedDictionary<int, int> { [2] = 1, [1] = 2 };
        var (shared, stack) = (new ConcurrentDictionary<int, int>(ages), new ConcurrentStack<int>(numbers));
        var (queue, bag) = (new ConcurrentQueue<int>(), new ConcurrentBag<int>(numbers));
        for (int i = 0; i < 40; i++) queue.Enqueue(i);
        for (int i = 0; i < 29; i++) queue.TryDequeue(out _);
        Show(sortedSet); Show(linked); Show(sorted); Show(sortedList); Show(ordered); Show(shared); Show(stack);
        Show(queue); Show(bag); Show(sorted[20]); Show(shared[10]); Show(shared.Count); Show(linked.First!.Value);
        var (array, list) = (ImmutableArray.Create(numbers), ImmutableList.Create(numbers));
        var (set, tree) = (ImmutableHashSet.CreateRange<Clash>([new(1), new(2), new(3)]), ImmutableSortedSet.Create(numbers));
        var (map, sortedMap) = (ImmutableDictionary.CreateRange(ages), ImmutableSortedDictionary.CreateRange(ages));
        var (pile, line) = (ImmutableStack.Create(numbers), ImmutableQueue.Create(1, 2).Enqueue(3).Enqueue(4));
        var (none, frozen) = (ImmutableList<int>.Empty, ages.ToFrozenDictionary());
        Show(array); Show(list); Show(set); Show(tree); Show(map); Show(sortedMap); Show(pile); Show(line); Show(none);
        Show(frozen); Show(array[2]); Show(array.Length); Show(list[^1]); Show(map[30]); Show(frozen[20]);
        var (readOnly, segment) = (new ReadOnlyCollection<int>(numbers), new ArraySegment<int>(numbers, 2, 3));
        IReadOnlyList<int> literal = [1, 2];
        ReadOnlyMemory<char> tail = "hello".AsMemory(3);
        Show(readOnly); Show(segment); Show(literal); Show(tail.Length); Show(segment[1]);
        Pause(); // collections
    }

    public static void Tuples((int From, int To) given)
    {
        var range = (Low: 1, High: 9);
        (int, (string Name, long) Inner)? nested = (1, ("a", 2));
        List<(int Row, int Column)> cells = [(3, 4)];
        var many = (a: 1, b: 2, c: 3, d: 4, e: 5, f: 6, g: 7, h: 8, i: 9);
        var captured = (Left: 5, Right: 6);
        Keep(() => captured);
        eldest = ("ann", 90);
        Show(range.High); Show(range.Item1); Show(given.To); Show(nested.Value.Inner.Name); Show(cells[0].Column);
        Show(many.i); Show(many.Item8); Show(captured.Right); Show(eldest.Age); Show(nested?.Inner.Item2);
        Pause(); // tuples
    }

    public static void Operators()
    {
        int seven = 7, zero = 0;
        int? some = 5, none = null;
        (double real, float single, decimal price, long large) = (-2.75, 1e20f, 19.99m, 1L << 40);
        string? text = "héllo", nothing = null;
        Square? square = new(3) { Next = new(4) }, absent = null;
        object boxed = seven, wide = 7L, slope = Slope.Down, shape = square, size = new Size(2, 3);
        object names = new List<string> { "a" }, words = new[] { "a" };
        var grid = new int[2, 3] { { 1, 2, 3 }, { 4, 5, 6 } };
        var builder = new StringBuilder(2).Append("ab").Append("cd");
        Keep(names is IEnumerable<object> && words is object[]);
        Show(some.HasValue); Show(none.HasValue); Show(some.Value + 1); Show(none ?? seven); Show(some ?? 2.5);
        Show(-none); Show(nothing ?? text); Show(text[1]); Show(text[^1]); Show(builder[2]); Show((text + "!")[5]);
        Show((text + "!").Length); Show(grid[1, 2]); Show(seven >> 1 > 2); Show(seven < large == zero > real);
        Show(seven > 1 ? "a" : "b"); Show((seven > 1 ? 1 : real) / 2); Show(zero != 0 ? price / zero : 1);
        Show((absent != null ? absent.Weight : 1) / 2); Show(zero > 0 ? 1 : zero < 0 ? -1 : 0L); Show(true ? text : null);
        Show(absent?.Next!.Weight); Show(square?.Next?.Weight); Show(square.Next.Next?.Weight ?? 1); Show(nothing?[0]);
        Show(absent?.Weight > 0); Show(text?.Length); Show(square.Rank.HasValue);
        Show((byte)-seven); Show((int)large); Show((uint)real); Show((int)real); Show((long)single); Show((short)real);
        Show((int)price); Show((double)price); Show((float)price); Show((decimal)real); Show((decimal)single);
        Show((decimal)(real / 3)); Show((char)(seven + 90)); Show((int)text[0]); Show((double)seven / 2); Show((long)-seven);
        Show((seven) - 1); Show((Slope)(seven - 6)); Show((int)Slope.Down); Show((int?)seven); Show((int)some);
        Show((int)boxed + 1); Show((Slope)slope); Show((sbyte)slope); Show(((Square)shape).Weight);
        Show(((Size)size).Width); Show((Int32)real);
        Show(boxed is int); Show(wide is int); Show(boxed is 7); Show(wide is 7); Show(slope is Slope); Show(slope is Slope.Down);
        Show(shape is Shape); Show(shape is IShape); Show(shape is Order); Show(size is IShape); Show(absent is Square);
        Show(names is List<string>); Show(names is IEnumerable<object>); Show(words is object[]); Show(names is IList);
        Show(words is int[]); Show(absent is null); Show(square is not null); Show(seven is > 0 and < 5 or 7); Show(some is int);
        Show(none is int); Show(text is "héllo"); Show(seven + 1 is 8 == true); Show(boxed is IComparable ? 1 : 2);
        Show((shape as Square)?.Weight); Show(boxed as string); Show(boxed as int?); Show(wide is not (int or string));
        Pause(); // operators
    }

    public static void Properties()
    {
        Order order = new(4.25m, 3);
        Shape shape = new Square(3) { Next = new(4) };
        Size size = new(4, 5);
        Base other = new Derived();
        var pair = KeyValuePair.Create("a", 1);
        Exception error = new ArgumentException("no", "size");
        Keep(Order.Made + order.Label + order.Split.Whole + order.Box.Steps + size.Steps + error.Message);
        Show(order.Total); Show(order.IsLarge); Show(order.Trend); Show(Order.Next); Show(shape.Area); Show(shape.Twice);
        Show(shape.Name); Show(((Square)shape).Length); Show(size.Area); Show(other.Secret); Show(other.Both); Show(pair.Key);
        Show(order.Label); Show(order.Label[1]); Show(order.Split.Whole); Show(order.Split.Parts); Show(order.Box.Area);
        Show(order.Box.Steps); Show(size.Steps); Show(((IShape)size).Area); Show(error.Message);
        Pause(); // properties
        Keep(order.Count > 9 ? order.Fails : order.Reads);
    }

    public static void Constants()
    {
        const int limit = 2;
        const nint step = -3;
        const nuint far = 4_000_000_000;
        Action look = () =>
        {
            const string unit = "kg";
            Show(limit); Show((long)step); Show((ulong)far); Show(unit);
            Pause();
        };
        look();
    }
}

[DebuggerNonUserCode]
static class Reference
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void Keep<T>(T value) { }

    public static void Pause([CallerLineNumber] int line = 0)
    {
#if REFERENCE
        Console.WriteLine(line);
#endif
    }

    [Conditional("REFERENCE")]
    public static void Show(object? value, [CallerArgumentExpression(nameof(value))] string source = "")
    {
#if REFERENCE
        Console.WriteLine($"{source}\t{Text(value)}");
    }

    static string Text(object? value)
    {
        return value switch
        {
            null => "null",
            bool it => it ? "true" : "false",
            char it => $"'{it}'",
            string it => $"\"{it}\"",
            float it => $"float {BitConverter.SingleToUInt32Bits(it)}",
            double it => $"double {BitConverter.DoubleToUInt64Bits(it)}",
            Enum it => $"{it.GetType().Name}.{it}",
            DateTime or DateTimeOffset or DateOnly or TimeOnly => $"{value:o}",
            Guid or TimeSpan => $"{value}",
            KeyValuePair<int, int> it => $"{Text(it.Key)}: {Text(it.Value)}",
            Clash it => $"Clash {{ Id: {it.Id} }}",
            IEnumerable it => $"[{string.Join(", ", it.Cast<object>().Select(Text))}]",
            _ => $"{value.GetType().Name} {value}",
        };
#endif
    }
}
