// What a program can find out about itself: attributes, enums' members, the types around a type, delegates' methods and
// stack traces.
using System.Reflection;
using System.Runtime.CompilerServices;

[assembly: AssemblyInformationalVersion("1.2.3-beta"), AssemblyVersion("1.2.0.0")]

var tag = typeof(Animal).GetCustomAttributes<TagAttribute>().Last();
Console.WriteLine($"{tag.Name} {tag.Weight} {tag.Level} {tag.Kind} {tag.Small}");
foreach (object? value in tag.Values) Console.WriteLine(value is int[] all ? string.Join('+', all) : $"{value} {value?.GetType()}");
foreach (bool inherits in new[] { false, true })
{
    var found = typeof(Dog).GetCustomAttributes(inherits).Where(it => it.GetType().Namespace == null);
    Console.WriteLine(string.Join(' ', found.Select(it => (it as TagAttribute)?.Name ?? it.ToString())));
}
Console.WriteLine($"{typeof(Dog).IsDefined(typeof(LocalAttribute))} {typeof(AttributeTargets).IsDefined(typeof(FlagsAttribute))}");
Console.WriteLine(((OnceAttribute[])typeof(Dog).GetCustomAttributes(typeof(OnceAttribute), true)).Length);

foreach (FieldInfo field in typeof(Level).GetFields(BindingFlags.Public | BindingFlags.Static))
{
    Console.WriteLine($"{field} {field.GetValue(null)} {field.GetRawConstantValue()} {field.GetCustomAttribute<TagAttribute>()?.Name}");
}
Enum level = Level.High;
Console.WriteLine($"{level.GetType().GetMember("High")[0].IsDefined(typeof(TagAttribute))} {level.GetType().GetField("None") is null}");

Type[] types = [typeof(Dog.Tail), typeof(Dog.Tail[]), typeof(Dog), typeof(Shelf<int>.Row.Box<string>), typeof(Shelf<>.Row), typeof(Environment.SpecialFolder)];
foreach (Type type in types.Append(new List<int>().GetEnumerator().GetType()))
{
    Console.WriteLine($"{type.IsNested} {type.DeclaringType} {type.DeclaringType?.DeclaringType} {type.ReflectedType == type.DeclaringType}");
}
Console.WriteLine($"{typeof(Shelf<int>.Row).DeclaringType!.BaseType} {typeof(Shelf<>).IsSubclassOf(typeof(Animal))} {typeof(IList<>).BaseType is null}");

Assembly own = Assembly.GetExecutingAssembly();
Console.WriteLine($"{own.GetName().Name} {own.GetName().Version} {own == typeof(Dog).Assembly} {own == Assembly.GetEntryAssembly()}");
Console.WriteLine(own.GetCustomAttribute<AssemblyInformationalVersionAttribute>()!.InformationalVersion);

Animal animal = new Dog();
Action both = Dog.Fail;
both += () => { };
Delegate[] delegates = [animal.Sound, Dog.Fail, both, 5.GetHashCode, new List<int>().Clear];
foreach (Delegate each in delegates) Console.WriteLine($"{each.Method.DeclaringType} {each.Method.Name} {each.Method.IsStatic}");

var unthrown = new Exception();
try { Dog.Relay(new int[1], "x"); }
catch (InvalidOperationException failure)
{
    foreach (string frame in failure.StackTrace!.Split('\n')) Console.WriteLine(frame.Split(" in ")[0]);
    Console.WriteLine(unthrown.StackTrace is null);
}

enum Level : byte { [Tag("loud")] High = 9, Low = 1 }

[AttributeUsage(AttributeTargets.All, AllowMultiple = true)]
class TagAttribute(string name, params object?[] values) : Attribute
{
    public string Name => name;
    public object?[] Values => values;
    public double Weight { get; set; }
    public Type? Kind { get; init; }
    public Level Level;
    public sbyte Small;
}

class OnceAttribute : Attribute;
[AttributeUsage(AttributeTargets.Class, Inherited = false)] class LocalAttribute : Attribute;

[Once, Local]
[Tag("живой", 1L << 40, 'c', 1.5f, null, Level.Low, DayOfWeek.Friday, new[] { 1, -2 }, typeof(List<>),
    Weight = 0.25, Level = Level.High, Small = -3, Kind = typeof(Dictionary<string, Dog.Tail[]>[,]))]
class Animal
{
    public virtual string Sound() => "";
}

class Shelf<T> : Animal
{
    public class Row { public class Box<U>; }
}

[Tag("dog"), Once]
class Dog : Animal
{
    public struct Tail;

    public override string Sound() => "woof";

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void Fail() => throw new InvalidOperationException();

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void Relay(int[] counts, string name)
    {
        try { Fail(); } catch (InvalidOperationException) { throw; }
    }
}
