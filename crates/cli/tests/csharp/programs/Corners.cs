// Corners of the language and of the runtime's services, each of which compiles in a way of its own.
using System.Collections;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

static void Show(string name, Func<object?> probe)
{
    try { Console.WriteLine($"{name}: {probe()}"); }
    catch (Exception e) { Console.WriteLine($"{name}: {e.GetType()} {e.Message}"); }
}

Show("irreducible", () => Flow.Irreducible(3) + " " + Flow.Irreducible(4));
Show("out of nested finally", Flow.Nested);
Show("copy boxes", () => { var to = new object[2]; Array.Copy(new Pair[] { new(1, 2), new(3, 4) }, to, 2); return string.Join(" ", to); });
Show("copy unboxes", () => { var to = new int?[2]; Array.Copy(new object?[] { 4, null }, to, 2); return string.Join("|", to); });
Show("copy widens", () => { var to = new double[2]; Array.Copy(new short[] { -4, 7 }, to, 2); return string.Join(" ", to); });
Show("copy refuses", () => { Array.Copy(new long[1], new int[1], 1); return 0; });
Show("copy casts", () => { Array.Copy(new object[] { 1 }, new string[1], 1); return 0; });
Show("legacy list", () => string.Join(" ", new ArrayList(new[] { 1.5m, 2.5m }).ToArray()));
Show("set value", () => { Array a = new long[2]; a.SetValue((byte)3, 0); a.SetValue(null, 1); return a.GetValue(0); });
Show("set value narrows", () => { ((Array)new int[1]).SetValue(1L, 0); return 0; });
Show("grid", () => { var g = new string[2, 3]; g[1, 2] = "x"; var c = (string[,])g.Clone(); return c[1, 2] + c.GetLength(1) + c.Rank + c.Cast<string>().Count(); });
Show("made at run time", () => Array.CreateInstance(typeof(Pair), 2).GetValue(1));
Show("covariance", () => { object[] a = new string[1]; a[0] = 1; return 0; });
Show("covariant span", () => new Span<object>(new string[1]).Length);
Show("signless", () => ((object)new int[1] is uint[]) + " " + ((object)new Day[1] is IList<byte>));
Show("negative length", () => new int[int.Parse("-1")]);
Show("huge", () => new long[int.MaxValue]);
Show("names", () => string.Join(" ", new[] { typeof(int[][,]), typeof(Dictionary<int, string[]>.Enumerator), typeof(int*), typeof(Outer<int>.Inner<byte>), typeof(void) }.Select(t => t + "/" + t.Name + "/" + t.Namespace)));
Show("attributes", () => string.Join(" ", new[] { typeof(Pair[]), typeof(int[,]), typeof(int*) }.Select(t => (int)t.Attributes)));
Show("definition", () => typeof(Dictionary<,>) + " " + typeof(List<int>).GetGenericTypeDefinition().FullName);
Show("full name", () => typeof(List<int?>).FullName + " " + typeof(Outer<Pair>.Inner<byte>[]).FullName);
Show("assembly", () => typeof(string).AssemblyQualifiedName);
Show("bad cast", () => (Outer<int>.Inner<byte>)(object)new List<Pair>());
Show("bad unbox", () => (long)(object)1);
Show("bad nullable", () => (long?)(object)1);
Show("enum unbox", () => (Day)(object)(byte)1 + " " + (byte)(object)Day.Tue + " " + (Day?)(object)Day.Tue);
Show("initializer", () => Outer<int>.Broken.Value);
Show("initializer again", () => Outer<int>.Broken.Value);
Show("constructor", () => Make<Throws>());
Show("private constructor", Activator.CreateInstance<Hidden>);
Show("constructor that misses a method", () => Make<Misses>());
Show("inline array equality", () => new Four<int>().Equals(new Four<int>()));
Show("inline array hash", () => new Four<string>().GetHashCode());
Show("struct constructor", () => Make<Counted>().Value + " " + (new Counted[1])[0].Value);
Show("struct equality", () => new Loose("a", 0.0).Equals(new Loose(new string('a', 1), -0.0)) + " " + new Loose(null, double.NaN).Equals(new Loose(null, double.NaN)));
Show("typed reference", () => { int x = 4; var r = __makeref(x); __refvalue(r, int) = 9; return x + " " + __reftype(r); });
Show("function pointer", () => { unsafe { delegate*<int, int> f = &Math.Abs; return f(-3); } });
Show("union", () => new Union { Real = 1 }.High);
Show("inline array", () => { var b = new Four<string>(); b[3] = "z" + 1; GC.Collect(); return string.Join(",", ((Span<string>)b).ToArray()); });
Show("delegates", () => { string s = ""; Action a = () => s += "a", b = () => s += "b", c = a + b + a - a; c(); return s + (c == a + b) + c.GetInvocationList().Length; });
Show("extension delegate", () => ((Func<int>)"four".Twice)() + " " + ((Func<string>)5.ToString)());
Show("variance", () => ((Func<object>)(Func<string>)(() => "s"))() + " " + ((IEnumerable<object>)new List<string> { "t" }).First());
Show("generic virtual", () => ((Base)new Derived()).Name<Pair>() + ((IName)new Derived()).Name<string>() + ((Base)new Derived()).Self().GetType());
Show("static abstract", () => Sum(1.5, 2) + " " + Sum<Int128>(1, 2));
Show("weak", () => { var kept = new object(); WeakReference a = new(kept), b = Dropped(); GC.Collect(); return a.IsAlive + " " + b.IsAlive + " " + (a.Target == kept); });
Show("weak table", () => { var t = new ConditionalWeakTable<object, string>(); var k = new object(); t.Add(k, "v" + 1); GC.Collect(); return t.TryGetValue(k, out var v) + v; });
Show("finalizer", () => { Finalized.Drop(); GC.Collect(); GC.WaitForPendingFinalizers(); return Finalized.Count; });
Show("native", () => { var p = Marshal.AllocHGlobal(8); Marshal.WriteInt32(p, 4, 77); GC.Collect(); int v = Marshal.ReadInt32(p, 4); Marshal.FreeHGlobal(p); return v; });
Show("size", () => Unsafe.SizeOf<Loose>() + " " + Unsafe.SizeOf<(byte, long, byte)>() + " " + Unsafe.SizeOf<Day?>());
Show("intern", () => (object)string.Intern(new string('q', 2)) == (object)"qq");
Show("null ref", () => Unsafe.NullRef<int>() + 1);
Show("lock", () => { var l = new Lock(); lock (l) lock (l) { } Monitor.Exit(new object()); return 0; });
Show("least over minus one", () => int.MinValue / int.Parse("-1"));
Show("least modulo minus one", () => long.MinValue % long.Parse("-1"));
Show("saturation", () => { double d = double.Parse("1e30"); return $"{(int)d} {(uint)-d} {(byte)d} {(short)-d} {(ulong)d} {(long)(d * double.NaN)} {(char)d}"; });
Show("uninitialized", () => ((Throws)RuntimeHelpers.GetUninitializedObject(typeof(Throws))).GetType());
Show("anonymous", () => new { A = 1, B = new[] { 2 } });
Show("throw null", () => throw null!);
Show("module initializer", () => Flow.Started);
Show("thread static", () => ++Flow.PerThread + " " + new ThreadLocal<int>(() => 3).Value + new Lazy<Counted>().Value.Value);

static T Make<T>() where T : new() => new();
static T Sum<T>(T a, T b) where T : System.Numerics.INumber<T> => checked(a + b + T.One);
[MethodImpl(MethodImplOptions.NoInlining)] static WeakReference Dropped() => new(new object());

enum Day : byte { Mon, Tue }
record struct Pair(int A, short B);
struct Loose(string? text, double real) { public string? Text = text; public double Real = real; }
struct Counted { public int Value; public Counted() => Value = 8; }
class Throws { public Throws() => throw new FormatException("no"); }
[StructLayout(LayoutKind.Explicit)] struct Union { [FieldOffset(0)] public double Real; [FieldOffset(4)] public int High; }
class Hidden { Hidden() { } }
class Misses { public Misses() => throw new MissingMethodException("its own"); }
[InlineArray(4)] struct Four<T> { T first; }
interface IName { string Name<T>() => "default"; }
class Base : IName { public virtual string Name<T>() => "base"; public virtual Base Self() => new(); }
class Derived : Base { public override string Name<T>() => typeof(T).Name + base.Name<T[]>(); public override Derived Self() => this; }

class Outer<T>
{
    public class Inner<U>;
    public static class Broken { public static int Value; static Broken() => throw new FormatException(); }
}

class Finalized
{
    public static int Count;
    ~Finalized() => Count++;
    [MethodImpl(MethodImplOptions.NoInlining)] public static void Drop() { _ = new Finalized(); GC.SuppressFinalize(new Finalized()); }
}

static class Texts
{
    public static int Twice(this string text) => 2 * text.Length;
}

static class Flow
{
    public static bool Started;
    [ThreadStatic] public static int PerThread;
    [ModuleInitializer] public static void Start() => Started = true;

    public static string Irreducible(int n)
    {
        string path = "";
        if (n % 2 == 0) goto second;
    first:
        path += "a";
        if (--n == 0) return path;
    second:
        path += "b";
        if (--n > 0) goto first;
        return path;
    }

    public static object Nested()
    {
        string path = "";
        for (int i = 0; i < 3; i++)
        {
            try
            {
                try { if (i == 0) continue; throw new FormatException(); }
                catch when (i == 2) { try { goto done; } finally { path += "c"; } }
                finally { path += "f"; }
            }
            catch (FormatException) { path += "o"; }
        }
    done:
        return path;
    }
}
