// Strings: building, formatting, splitting, parsing and counting.
using System;
using System.Collections.Generic;
using System.Text;

static class Program
{
    static string Text(uint state)
    {
        var text = new StringBuilder();
        for (int line = 0; line < 10_000; line++)
        {
            state = state * 1664525 + 1013904223;
            for (uint letters = state >> 20; letters != 0; letters /= 9)
                text.Append((char)('a' + letters % 9));
            text.Append($" {line % 97} {state >> 16:x}\n");
        }
        return text.ToString();
    }

    static void Main(string[] args)
    {
        long total = 0;
        for (int round = int.Parse(args[0]); round > 0; round--)
        {
            var counts = new Dictionary<string, int>();
            foreach (string line in Text((uint)round).Split('\n', StringSplitOptions.RemoveEmptyEntries))
            {
                string[] fields = line.Split(' ');
                string key = fields[0].ToUpperInvariant() + fields[2].Substring(0, 1);
                counts[key] = counts.GetValueOrDefault(key) + int.Parse(fields[1]);
            }
            foreach (var (word, count) in counts)
                total += count * word.Replace("AB", "C").Length + word.IndexOf('D');
        }
        Console.WriteLine(total);
    }
}
