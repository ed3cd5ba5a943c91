// What the class library asks of its runtime: the members of enums, assemblies, random bytes, weak tables, tracing.
using System.Diagnostics;
using System.Globalization;
using System.Runtime.CompilerServices;
using System.Security.Cryptography;
using System.Text.Json.Nodes;
using static System.Console;

Type sides = typeof(Sides);
WriteLine($"{Enum.Parse(sides, "Left, Right")} {Enum.ToObject(sides, 2)} {Enum.GetUnderlyingType(sides)}");
WriteLine($"{string.Join(",", Enum.GetNames(sides))} {Enum.GetName(sides, 1)} {Type.GetTypeCode(sides)}");
foreach (object side in Enum.GetValues(sides))
    Write(side + " ");
foreach (object value in new object[] { "Left", "left", Sides.Right, (sbyte)-128, (sbyte)3, 1, DayOfWeek.Monday, 1.5 })
{
    try { WriteLine(Enum.IsDefined(sides, value)); }
    catch (Exception error) { WriteLine(error.Message); }
}
try { Enum.GetNames(typeof(int)); }
catch (ArgumentException error) { WriteLine(error.Message); }

WriteLine($"{sides.Assembly == typeof(Program).Assembly} {typeof(Sides[]).Assembly == typeof(int).Assembly}");
WriteLine($"{typeof(Span<int>).IsByRefLike} {sides.IsByRefLike}");
JsonNode document = JsonNode.Parse("""{"list":[1,2.5],"name":"é"}""")!;
document["added"] = true;
WriteLine(document.ToJsonString() + " " + (double)document["list"]![1]!);

WriteLine(RandomNumberGenerator.GetBytes(32).Any(part => part != 0) + new CultureInfo("").TextInfo.ListSeparator);
var notes = new ConditionalWeakTable<object, string> { { document, "kept" } };
GC.Collect();
WriteLine(notes.TryGetValue(document, out string? note) + " " + note);
Trace.WriteLine("This goes nowhere.");
Trace.Assert(note != null);

[Flags]
enum Sides : sbyte { Left = 1, Right = 2, Far = -128 }
