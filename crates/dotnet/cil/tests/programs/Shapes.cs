// Metadata that CoreLib lacks or that only a PDB shows: references to other assemblies, several documents in one
// method, hidden points, nested and sibling scopes, and names outside ASCII.
using System;
using System.Collections.Generic;
using System.Linq;

namespace Образец;

public unsafe class Outer<TKey> where TKey : IComparable<TKey>
{
    public class Inner<TValue> : Dictionary<TKey, List<TValue[,]>>
    {
        public volatile int 計数;
        public delegate* unmanaged[Cdecl]<int, void*, double> Callback;
        public event Action<TValue> Changed { add { } remove { } }
    }

    public static int Scopes(in long größe, params string[] words)
    {
        const int Limit = 3;
        int total = 0;
        for (int index = 0; index < Limit; index++) { int square = index * index; total += square; }
        foreach (string word in words)
            fixed (char* first = word) total += *first;
#line 900 "Frames.cs"
        total += words.Count(word =>
            word == "\uD800 lone surrogate");
#line hidden
        total++;
#line default
        return total + (int)größe;
    }
}

public static class Varargs
{
    public static void Take(int first, __arglist) { }
    public static void Give() => Take(1, __arglist(2.5, "three"));
}
