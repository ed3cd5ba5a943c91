// Calls, generics, casts, boxing, delegates, records and static constructors.
using static System.Console;

WriteLine("-- virtual and interface calls");
Animal[] animals = [new Dog(), new Puppy(), new Cat()];
foreach (Animal animal in animals)
    WriteLine(animal.Sound() + " " + ((INamed)animal).Name + " " + ((INamed)animal).Greet() + " " + animal.Twin());
WriteLine(Total(new Metres(2), new Metres(5)).Value + " " + Twice(21) + " " + Twice(1.25));
var counter = new Counter();
Bump(ref counter);
ICounter boxed = counter;
boxed.Bump();
WriteLine(counter.Count + " " + ((Counter)boxed).Count + " " + counter);

WriteLine("-- generics");
Visitor visitor = new LoudVisitor();
WriteLine(visitor.Visit(1) + visitor.Visit("a") + visitor.Visit((1, 2L)) + ((IVisitor)visitor).Visit(Colour.Red));
PerType<int>.Count += 2;
PerType<string>.Count++;
WriteLine(PerType<int>.Count + " " + PerType<string>.Count + " " + PerType<object>.Count);
WriteLine(Make<Cat>().Sound() + Make<Counter>().Count + Default<int?>() + Default<string>() + Default<Colour>());
WriteLine(typeof(Dictionary<string, int[]>) + " " + typeof(PerType<Cat>).Name + " " + typeof(Outer.Inner).FullName);
WriteLine(animals.GetType() + " " + (animals[0].GetType() == typeof(Dog)) + " " + typeof(Counter).IsValueType);

WriteLine("-- casts and variance");
object?[] things =
[
    null, 1, 2u, "s", Colour.Red, new Puppy(), new Dog[1], new int[1], new Colour[1], new int[1, 1],
    new List<Dog>(), new Func<Animal, Dog>(_ => new Dog()), counter,
];
foreach (object? thing in things)
{
    bool[] tests =
    [
        thing is int, thing is int?, thing is Enum, thing is ValueType, thing is Animal, thing is INamed,
        thing is Animal[], thing is object[], thing is uint[], thing is Array, thing is IList<Animal>,
        thing is IEnumerable<Animal>, thing is IEnumerable<int>, thing is Func<Cat, object>, thing is IComparable,
    ];
    foreach (bool test in tests)
        Write(test ? 'x' : '.');
    WriteLine();
}
IEnumerable<Animal> dogs = new List<Dog> { new(), new Puppy() };
foreach (Animal dog in dogs)
    WriteLine(dog.Sound());
IReadOnlyList<Animal> array = new Dog[] { new Puppy() };
WriteLine(array.Count + array[0].Sound());
Fails(() => ((Animal[])array)[0] = new Cat());
Fails(() => (Cat)animals[0]);
Fails(() => (long)things[1]!);
Fails(() => (int)things[0]!);
Fails(() => (int)things[4]!);

WriteLine("-- nullables and enums");
int? none = null, some = 4;
WriteLine((none + some ?? -1) + " " + ((object?)none == null) + " " + ((object)some).GetType() + (int?)things[1]);
Fails(() => none!.Value);
WriteLine(Colour.Green + " " + (Colour)9 + " " + (Access.Read | Access.Run) + " " + Access.Write.ToString("D"));
WriteLine(Enum.Parse<Colour>("Blue") + " " + string.Join(",", Enum.GetValues<Access>()) + Enum.IsDefined((Colour)3));
WriteLine(Colour.Red.CompareTo(Colour.Blue) + " " + things[4]!.Equals(Colour.Red) + (Access.Run).HasFlag(Access.Read));

WriteLine("-- delegates and closures");
var actions = new List<Func<int>>();
for (int i = 0; i < 3; i++)
{
    int own = i * 10;
    actions.Add(() => own++ + i);
}
WriteLine(actions[0]() + " " + actions[0]() + " " + actions[2]());
Action<string> first = text => Write("1" + text), second = Write, both = first + second + first;
both("a");
(both - first)!("b");
WriteLine(" " + both.GetInvocationList().Length + " " + (both - first == first + second));
Func<string> sound = animals[1].Sound, extension = "abc".Shout, ofStruct = counter.ToString;
Func<int, string> generic = visitor.Visit;
WriteLine(sound() + extension() + ofStruct() + generic(3));

WriteLine("-- records, structs and tuples");
Shape shape = new Circle("c", 2), other = (Circle)shape with { Radius = 3 };
WriteLine(shape + " " + other + " " + (shape == other) + " " + (shape == new Circle("c", 2)));
WriteLine(shape is Circle(var name, > 1) ? name : "no match");
WriteLine(new Metres(3) + " " + new Metres(3).Equals(new Metres(3)) + " " + new { A = 1, B = "x" });
Mixed a = new() { Flag = 1, Text = "t", Real = 0.5 }, b = a;
b.Inner.Bump();
WriteLine(a.Equals(b) + " " + a.Equals(a with { Text = new string('t', 1) }) + " " + Swap((a, 1)).Item2.Real);
WriteLine((1, "two", 3.0) + " " + ((1, 2) == (1, 2)) + " " + (a.GetHashCode() == (a with { }).GetHashCode()));

WriteLine("-- static constructors");
WriteLine("before");
WriteLine(First.Value + " " + Second.Value);
for (int i = 0; i < 2; i++)
    Fails(() => Broken.Value);

static void Fails(Func<object> action)
{
    try { WriteLine("gave " + action()); }
    catch (Exception error) { WriteLine(error.GetType().Name + " " + error.InnerException?.Message); }
}

static T Total<T>(params T[] items) where T : IAdds<T>
{
    T total = T.Zero;
    foreach (T item in items)
        total += item;
    return total;
}

static T Twice<T>(T value) where T : System.Numerics.INumber<T> => value * T.CreateChecked(2);
static void Bump<T>(ref T counter) where T : ICounter => counter.Bump();
static T Make<T>() where T : new() => new();
static string Default<T>() => default(T) is null ? " null" : " " + default(T);
static (B, A) Swap<A, B>((A, B) pair) => (pair.Item2, pair.Item1);

interface INamed
{
    string Name { get; }
    string Greet() => "I am " + Name;
}

abstract class Animal : INamed
{
    public virtual string Name => "animal";
    public abstract string Sound();
    public virtual Animal Twin() => this;
}

class Dog : Animal
{
    public override string Sound() => "woof";
    public override Dog Twin() => new();
}

sealed class Puppy : Dog
{
    public override string Name => "puppy";
    public override string Sound() => base.Sound() + "ie";
}

class Cat : Animal, INamed
{
    public new string Name => "cat";
    public override string Sound() => "meow";
    string INamed.Greet() => "go away";
}

interface IAdds<T> where T : IAdds<T>
{
    static abstract T Zero { get; }
    static abstract T operator +(T a, T b);
}

readonly record struct Metres(int Value) : IAdds<Metres>
{
    public static Metres Zero => new(0);
    public static Metres operator +(Metres a, Metres b) => new(a.Value + b.Value);
}

interface ICounter { void Bump(); }

struct Counter : ICounter
{
    public int Count;
    public void Bump() => Count++;
    public override string ToString() => "#" + Count;
}

struct Mixed
{
    public byte Flag;
    public string Text;
    public double Real;
    public Counter Inner;
}

interface IVisitor { string Visit<T>(T value); }

class Visitor : IVisitor
{
    public virtual string Visit<T>(T value) => "<" + typeof(T).Name + " " + value + ">";
}

class LoudVisitor : Visitor
{
    public override string Visit<T>(T value) => base.Visit(value) + "!";
}

static class PerType<T> { public static int Count = typeof(T).Name.Length; }
static class Outer { public class Inner; }
static class Extensions { public static string Shout(this string text) => text + "!"; }

enum Colour { Red, Green, Blue }
[Flags] enum Access : byte { Read = 1, Write = 2, Run = 128 }

abstract record Shape(string Name);
record Circle(string Name, double Radius) : Shape(Name);

// Each needs the other, so the second sees the first half done.
static class First
{
    public static int Value = 1;
    static First() { WriteLine("First starts"); Value += Second.Value; }
}

static class Second
{
    public static int Value;
    static Second() { WriteLine("Second starts"); Value = First.Value * 10; }
}

static class Broken
{
    public static int Value = 1;
    static Broken() { WriteLine("Broken starts"); throw new FormatException("from a static constructor"); }
}
