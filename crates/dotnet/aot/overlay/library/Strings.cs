using System;
using System.Collections.Generic;

namespace Stackmark;

[Replaces("System.String")]
static class Strings
{
    static HashSet<string>? interned;

    public static string FastAllocateString(nint length) => Heap.NewString(length);

    public static string? IsInterned(string str)
    {
        ArgumentNullException.ThrowIfNull(str);
        if (interned == null)
        {
            interned = new(StringComparer.Ordinal);
            for (uint entry = Machine.Literals; Machine.At<uint>(entry) != 0; entry += 4) interned.Add((string)Machine.Object(Machine.At<uint>(entry)));
        }
        return interned.TryGetValue(str, out string? known) ? known : null;
    }

    public static string Intern(string str)
    {
        string? known = IsInterned(str);
        if (known == null) interned!.Add(str);
        return known ?? str;
    }
}
