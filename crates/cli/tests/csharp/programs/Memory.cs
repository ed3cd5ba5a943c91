// References, spans, pointers, arrays and layouts, and what the collector must keep alive.
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using static System.Console;

WriteLine("-- references and spans");
int[] numbers = [5, 3, 9, 1, 7];
Largest(numbers) = 0;
(numbers[0], numbers[^1]) = (numbers[^1], numbers[0]);
Span<int> middle = numbers.AsSpan(1..^1);
middle.Reverse();
WriteLine(string.Join(",", numbers) + " " + middle.IndexOf(3) + " " + string.Join(",", numbers[2..]));
Span<byte> bytes = stackalloc byte[numbers.Length * 4];
MemoryMarshal.AsBytes(numbers.AsSpan()).CopyTo(bytes);
bytes[..8].CopyTo(bytes[1..]);
WriteLine(Convert.ToHexString(bytes) + " " + "abc"u8.SequenceEqual([(byte)97, (byte)98, (byte)99]));
var cursor = new Cursor(ref numbers[1]);
cursor.Place += 40;
Four four = default;
four[2] = "two";
foreach (string? text in four)
    Write(text ?? "-");
WriteLine(" " + numbers[1] + " " + Nested(3));

WriteLine("-- pointers and layouts");
unsafe
{
    fixed (int* first = numbers)
    fixed (char* text = "pinned")
    {
        int* last = first + 4;
        WriteLine(*last + " " + (last - first) + " " + (first < last) + " " + text[3] + " " + ((byte*)first)[4]);
    }
    Packet packet = default;
    packet.Data[3] = 9;
    (&packet)->Length = 2;
    delegate*<int, int> function = &Nested;
    WriteLine(packet.Data[3] + packet.Length + " " + function(1));
    WriteLine(sizeof(Packet) + " " + sizeof(Overlaid) + " " + sizeof(nint) + " " + Unsafe.SizeOf<(byte, string)>());
}
WriteLine(new Overlaid { Real = 1f }.Upper + " " + Unsafe.BitCast<double, long>(2));

WriteLine("-- arrays");
int[,] grid = { { 1, 2, 3 }, { 4, 5, 6 } };
var cube = new Pair[2, 3, 4];
cube[1, 2, 3].Number = grid[1, 2]++;
cube[0, 1, 0] = new Pair { Text = Fresh(1), Number = 2 };
long[][] jagged = [[1], [], [2, 3]];
foreach (int cell in grid)
    Write(cell);
WriteLine(" " + cube.Rank + cube.Length + cube.GetLength(1) + cube.GetUpperBound(2));
WriteLine(cube[1, 2, 3].Number + " " + jagged[2][1]);
try { grid[0, 3] = 1; }
catch (IndexOutOfRangeException) { WriteLine("outside a row"); }
var copy = (int[,])grid.Clone();
Array.Clear(grid);
Array.Copy(numbers, 0, numbers, 1, 4);
Array.Resize(ref numbers, 6);
WriteLine(copy[1, 0] + " " + grid[1, 0] + " " + string.Join(",", numbers) + " " + copy.GetValue(0, 1));

WriteLine("-- roots");
ref string inObject = ref new Node(Fresh(2), null).Text;
ref Pair inArray = ref (new Pair[] { default, new() { Text = Fresh(3) } })[1];
ReadOnlySpan<char> inString = Fresh(456789).AsSpan(3);
Span<string> pastTheEnd = new[] { Fresh(4) }.AsSpan(1);
Pair inFrame = new() { Text = Fresh(5) };
object inBox = new Pair { Text = Fresh(6) };
Statics.Pair.Text = Fresh(7);
four[3] = Fresh(8);
string captured = Fresh(9);
Func<string> inClosure = () => captured;
Node? chain = null;
for (int i = 0; i < 300; i++)
    chain = new Node(Fresh(i), chain);
Churn();
WriteLine(inObject + inArray.Text + inString.ToString() + pastTheEnd.Length + inFrame.Text + ((Pair)inBox).Text);
WriteLine(Statics.Pair.Text + four[3] + inClosure() + cube[0, 1, 0].Text + chain!.Next!.Next!.Text);
WriteLine(Join(Fresh(10), Churn(), new Pair { Text = Fresh(11) }, Churn()) + AcrossFinally());
int hash = chain.GetHashCode();
Churn();
WriteLine(hash == chain.GetHashCode());

static ref int Largest(int[] numbers)
{
    ref int largest = ref numbers[0];
    foreach (ref int number in numbers.AsSpan())
        largest = ref number > largest ? ref number : ref largest;
    return ref largest;
}

static int Nested(int depth)
{
    Span<int> own = stackalloc int[depth + 1];
    own.Fill(depth);
    return (depth > 0 ? Nested(depth - 1) * 10 : 0) + own[^1];
}

static string Fresh(int number) => "<" + number + ">";

// Collects, and then overwrites whatever was freed.
static string Churn()
{
    GC.Collect();
    for (int i = 0; i < 100; i++)
        _ = new string('#', i % 40);
    return Fresh(0);
}

static string Join(string a, string b, Pair c, string d) => a + b + c.Text + d;

static string AcrossFinally()
{
    try
    {
        try { throw new FormatException(Fresh(12)); }
        finally { Churn(); }
    }
    catch (FormatException error) when (Churn() != "") { return error.Message + Fresh(13); }
    finally { Churn(); }
}

ref struct Cursor(ref int place) { public ref int Place = ref place; }

[InlineArray(4)]
struct Four { string? first; }

unsafe struct Packet
{
    public byte Length;
    public fixed short Data[5];
}

[StructLayout(LayoutKind.Explicit)]
struct Overlaid
{
    [FieldOffset(0)] public float Real;
    [FieldOffset(2)] public ushort Upper;
}

struct Pair
{
    public int Number;
    public string Text;
}

class Node(string text, Node? next)
{
    public string Text = text;
    public Node? Next = next;
}

static class Statics { public static Pair Pair; }
