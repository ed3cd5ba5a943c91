// A comment that starts with `=` states what expressions are when its line is about to run, with `||` between its visits.
// The first argument picks one of the ways to end; without one, every case runs.
#pragma warning disable CS0168, CS0219, CS4014
using System.Runtime.CompilerServices;
using System.Text;

[Flags]
enum Access : byte { Read = 1, Write = 2, Run = 4 }

enum Slope { Down = -1, Up = 1 }

struct Point(int x, int y)
{
    public int X = x, Y = y;

    public int Sum() => X + Y; //= this.X: 3; Y: 4
}

// At -O2 these methods are inlined, and `this` is in the locals that hold the caller's variable.
struct Tally
{
    public int Count, Total;

    public void Add(int amount)
    {
        Count++; //= this: Tally { Count: 0, Total: 0 } || this: Tally { Count: 1, Total: 5 }
        Total += amount; //= Count: 1; #caller tally.Count: 1 || Count: 2; #caller tally.Total: 5
    }
}

abstract class Shape
{
    public string Name { get; init; } = "shape";
}

class Circle : Shape
{
    public double Radius;
}

class Link(int value)
{
    public int Value = value;
    public Link? Next;
}

// Its constructor runs below `Plus`, even where that is inlined.
static class Seeded
{
    static readonly int seed;

    static Seeded() => seed = 7;

    public static int Plus(int more) => seed + more; //= more: 2
}

static class Cases
{
    static int calls;
    static Link? kept;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Opaque(int value) => value;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Keep(object? value) => calls++;

    static int Main(string[] args)
    {
        if (args.Length > 0) return Ending(args[0]); // ends
        Scalars(Opaque(7));
        Aggregates(Opaque(3));
        Tallies(Opaque(5));
        Collections();
        Frames(Opaque(2));
        Handlers(Opaque(5));
        Hoisted(Opaque(10));
        Collected();
        Disjoint(Opaque(4));
        Opaque(Seeded.Plus(2));
        Console.WriteLine("done"); // last
        return Loops(Opaque(40)) - 1560;
    }

    static void Scalars(int seven)
    {
        sbyte small = (sbyte)-seven;
        ulong large = ulong.MaxValue - (ulong)seven;
        float half = seven / 2f;
        double tiny = seven * 1e-9;
        bool odd = seven % 2 == 1;
        char letter = (char)('a' + seven);
        Access access = (Access)(seven - 2);
        Slope slope = (Slope)(6 - seven);
        int? some = seven, none = null;
        decimal price = -12.50m;
        string text = "tab\t\"é\" \ud800";
        Opaque(seven); //= small: -7; large: 18446744073709551608; half: 3.5; tiny: 7.000000000000001e-9; odd: true; letter: 'h'
        Opaque(seven); //= access: Access.Read | Access.Run; slope: Slope.Down; slope == Slope.Down: true; some: 7; none: null
        Opaque(seven); //= price: -12.50; text: "tab\t\"é\" \uD800"; text.Length: 9; Cases.calls: 0; calls + 1: 1
        Opaque(small + (int)large + (int)half + (int)tiny + (odd ? letter : 0) + (int)access + (int)slope + (some ?? none ?? 0));
        Keep(text);
    }

    static void Aggregates(int three)
    {
        var point = new Point(three, 4);
        (int, string) pair = (three, "b");
        Shape shape = new Circle { Radius = 1.5 };
        object boxed = point;
        Link? nothing = null;
        var ring = new Link(17);
        ring.Next = new Link(29) { Next = ring };
        int[][] jagged = [[1, 2], []];
        var grid = new int[2, 3];
        grid[1, 2] = point.Sum();
        ref int corner = ref grid[1, 2];
        corner++; //= point: Point { X: 3, Y: 4 }; pair.Item2: "b"; shape: Circle { Name: "shape", Radius: 1.5 }; corner: 7
        Keep(boxed); //= boxed: Point { X: 3, Y: 4 }; nothing: null; ring.Next.Next.Value: 17; corner: 8
        Keep(ring); //= ring: Link { Value: 17, Next: Link { Value: 29, Next: Link {…} } }
        Keep(jagged); //= jagged: int[2][] { int[2] { 1, 2 }, int[0] {} }; grid: int[2, 3] { 0, 0, 0, 0, 0, 8 }; grid["1,2"]: 8
        Keep(grid);
        Keep(shape);
        Keep(nothing);
    }

    static void Tallies(int five)
    {
        Tally tally = default;
        tally.Add(five);
        tally.Add(2);
        Opaque(tally.Total); //= tally: Tally { Count: 2, Total: 7 }
    }

    static void Collections()
    {
        List<int> list = [1, 2, 3];
        var ages = new Dictionary<string, int> { ["ann"] = 31, ["bob"] = 42, ["cy"] = 53 };
        ages.Remove("bob");
        HashSet<int> set = [5, 6];
        var stack = new Stack<int>();
        var queue = new Queue<int>(2);
        for (int i = 0; i < 2; i++)
        {
            stack.Push(i); //= i: 0 || i: 1
            queue.Enqueue(i);
        }
        queue.Enqueue(queue.Dequeue() + 2);
        var builder = new StringBuilder(2).Append("ab").Append("cd");
        ReadOnlySpan<char> tail = "abc".AsSpan(1);
        Keep(list); //= list: List<int>(3) { 1, 2, 3 }; list[2]: 3; list.Count: 3; set: HashSet<int>(2) { 5, 6 }
        Keep(ages); //= ages: Dictionary<string, int>(2) { "ann": 31, "cy": 53 }; ages["cy"]: 53; builder: "abcd"
        Keep(stack); //= stack: Stack<int>(2) { 1, 0 }; queue: Queue<int>(2) { 1, 2 }; tail: ReadOnlySpan<char>(2) { 'b', 'c' }
        Opaque(tail.Length + queue.Count + set.Count + builder.Length);
    }

    static void Frames(int count)
    {
        int before = Leaf(count);
        Span<int> scratch = stackalloc int[count];
        scratch[1] = before;
        try
        {
            Opaque(scratch[1]); //= before: 6; scratch: Span<int>(2) { 0, 6 }; count: 2
        }
        finally
        {
            Opaque(before + count); //= before: 6; count: 2; #depth: 2
        }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static unsafe int Leaf(int count)
    {
        int next = count + 1;
        int* pointer = &next;
        return *pointer * 2; //= next: 3; pointer[0]: 3; #caller count: 2; #depth: 3
    }

    static void Handlers(int five)
    {
        int stage = five, other = five * 3;
        try
        {
            try
            {
                stage++;
                Fail(stage);
            }
            finally
            {
                stage += 10; //= stage: 7; other: 15; #depth: 2
                try
                {
                    Fail(0);
                }
                catch (InvalidOperationException)
                {
                    stage += other; //= stage: 17; other: 15; #depth: 2
                }
            }
        }
        catch (InvalidOperationException error) when (Admits(ref stage))
        {
            Opaque(stage + other); //= stage: 32; error._message: "no"; #depth: 2
        }
    }

    static bool Admits(ref int stage) => ++stage > 0; //= stage: 6; #caller other: 15

    static void Fail(int stage) => throw new InvalidOperationException("no"); // throws

    static void Hoisted(int start)
    {
        int total = 0;
        Action<int> add = step =>
        {
            total += step + start; //= total: 0; start: 10; step: 1 || total: 11; step: 2
        };
        List<int> steps = [1, 2];
        steps.ForEach(add);
        Opaque(start); //= total: 23; start: 10
        foreach (int square in Squares(3)) Opaque(square);
        Local(start);
        var gate = new Gate();
        Later(gate, 4);
        gate.Open!();
    }

    static int Local(int seed)
    {
        int shared = seed;
        void Bump() => shared += seed; //= shared: 10; seed: 10
        Bump();
        return shared; //= shared: 20
    }

    static IEnumerable<int> Squares(int limit)
    {
        for (int i = 2; i < limit; i++) yield return i * i;
        for (int i = -2; i < 0; i++)
        {
            yield return i * i; //= i: -2; limit: 3 || i: -1
        }
    }

    class Gate : INotifyCompletion
    {
        public Action? Open;
        public bool IsCompleted => false;
        public Gate GetAwaiter() => this;
        public void OnCompleted(Action next) => Open = next;
        public void GetResult() { }
    }

    static async Task Later(Gate gate, int given)
    {
        int doubled = given * 2;
        await gate;
        Opaque(doubled); //= doubled: 8; given: 4
    }

    // If a collection freed the object of `gone`, the next one could get its address.
    static void Collected()
    {
        var gone = new Link(17);
        kept = gone;
        kept = null;
        GC.Collect();
        for (int i = 0; i < 100; i++) kept = new Link(29) { Next = kept };
        Opaque(0); //= gone.Value: 17; kept.Value: 29
    }

    // `sum` has two ranges, and between them a value that no code computes.
    static void Disjoint(int seed)
    {
        int sum = Opaque(seed);
        Opaque(sum); //= sum: 4
        sum = seed * 3;
        Opaque(seed); //= sum: 12
        sum = Opaque(9);
        Opaque(sum); //= sum: 9
        _ = new Named("a").ToString();
    }

    // At -O2 the getter is inlined into a method that has no source.
    record Named(string Text)
    {
        public int Size => Text.Length; //= this.Text: "a"
    }

    static int Loops(int count)
    {
        int sum = 0;
        for (int i = 0; i < count; i++)
        {
            int twice = Twice(i);
            int unused = twice - i;
            sum += twice; // loop
        }
        if (sum < 0) Console.WriteLine("never"); // never
        return sum;
    }

    static int Twice(int value) => value < 2 ? 2 * value : 2 + Twice(value - 1);

    static unsafe int Ending(string how)
    {
        long spins = 0;
        switch (how)
        {
            case "throw":
                try { Fail(1); } finally { Keep(how); } // calls
                break;
            case "library":
                return new List<int>()[1]; // indexes
            case "again":
                try { Fail(2); } // first
                catch (InvalidOperationException) { throw; } // again
                break;
            case "await":
                var gate = new Gate();
                Task task = Awaits(gate);
                gate.Open!();
                task.Wait(); // wraps
                break;
            case "overflow":
                return Deep(0);
            case "memory":
                for (List<byte[]> all = []; ; ) all.Add(new byte[1 << 30]); // allocates
            case "spin":
                while (true) spins++; // spins
            case "wait":
                for (var ones = new int[1 << 20]; ; ) Array.IndexOf(ones, 1); // waits
            case "long":
                for (int i = 0; i < 30000; i++) spins += i; // counts
                return (int)(spins % 7); // counted
            case "echo":
                string? line = Console.ReadLine();
                long noise = Environment.TickCount64 ^ Random.Shared.NextInt64();
                Console.WriteLine(line);
                return (int)(noise & 0) + 3; // echoed
            case "wild":
                Link wild = new(1);
                int[] huge = [1];
                *(uint*)Unsafe.AsPointer(ref wild) = 0xFFFF_FF00;
                fixed (int* first = huge) first[-2] = int.MaxValue;
                return wild.Value + huge[0]; // wild
        }
        return 0;
    }

    static async Task Fails(Gate gate)
    {
        await gate;
        Fail(3); // resumes
    }

    static async Task Awaits(Gate gate) => await Fails(gate); // awaits

    static int Uncalled(int value) => value > 0 ? 1 : 2; // uncalled

    static int Deep(int depth) => Deep(depth + 1) + Opaque(depth); // recurses
}
