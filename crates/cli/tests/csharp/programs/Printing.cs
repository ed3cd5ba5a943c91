// Text goes straight to the host until the program asks for the console's writer. Nothing may show when that changes.
using System.Text;

Console.WriteLine("plain, é, 漢, 😀");
Console.WriteLine((string?)null);
Console.WriteLine();
Console.WriteLine(int.MinValue);
Console.WriteLine(long.MaxValue);
Console.WriteLine(string.Concat(Enumerable.Repeat("a😀漢", 200)));
Console.WriteLine("\uD83D, \uDE00, \uD83D\uD83D\uDE00, \uD83D");
Console.Write("\uD83D");
Console.Write("\uDE00\uD83D");
Console.Out.WriteLine("\uDE01");

var (console, kept) = (Console.Out, new StringWriter { NewLine = "|" });
Console.SetOut(kept);
Console.WriteLine("kept");
Console.WriteLine(1);
Console.OutputEncoding = Encoding.UTF8;
Console.WriteLine();
Console.SetOut(console);
Console.WriteLine(kept + " " + (Console.Out == console) + " " + Console.OutputEncoding.WebName);

Console.OutputEncoding = Encoding.ASCII;
Console.Error.WriteLine("é");
Console.OutputEncoding = Encoding.UTF8;
Console.Error.WriteLine("é");
Console.SetError(TextWriter.Null);
Console.Error.WriteLine("lost");
