// Markdig renders its standard input as HTML. The argument says how many times.
using System;
using Markdig;

static class Program
{
    static void Main(string[] args)
    {
        string text = Console.In.ReadToEnd();
        long total = 0;
        for (int round = int.Parse(args[0]); round > 0; round--)
        {
            var document = Markdown.Parse(text);
            total += document.ToHtml().Length;
        }
        Console.WriteLine(total);
    }
}
