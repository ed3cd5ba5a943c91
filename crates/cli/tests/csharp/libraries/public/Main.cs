// What `answers.mjs` does, for `dotnet`.
using System;
using System.IO;

static class Program
{
    static void Main()
    {
        using var answers = new StreamWriter("dotnet.txt");
        foreach (var input in File.ReadAllText("inputs.txt").Split('\0'))
            foreach (var call in new[] { Api.First, Api.Second, Api.Third })
                try { answers.Write($"{call(input)}\0"); }
                catch (Exception error) { answers.Write($"{error.GetType()}: {error.Message}\0"); }
    }
}
