using System;
using System.Collections.Generic;
using System.Globalization;
using System.Reflection;
using System.Resources;
using System.Runtime.InteropServices;
using System.Text;

namespace Stackmark;

/// <summary>A row of one of the compiler's two tables of resources: an embedded file, or an entry of a <c>.resx</c>.</summary>
[StructLayout(LayoutKind.Sequential)]
readonly struct ResourceRow
{
    /// <summary>The assembly's name, which is 0 after the last row, and the names of the file and of any entry.</summary>
    public readonly uint Assembly, File, Key;

    /// <summary>The bytes. An entry that is no string has none, and a negative length.</summary>
    public readonly uint Content;
    public readonly int Length;

    public static List<ResourceRow> Of(uint table, uint assembly)
    {
        var rows = new List<ResourceRow>();
        for (; Machine.At<uint>(table) != 0; table += 20)
        {
            if (Machine.At<uint>(table) == assembly) rows.Add(Machine.At<ResourceRow>(table));
        }
        return rows;
    }
}

/// <summary>The strings of a <c>.resx</c>. There is only the invariant culture, and so only the neutral file.</summary>
[Replaces("System.Resources.ResourceManager")]
static unsafe class Resources
{
    /// <summary>The entries of each file that has been read, by its assembly and its name.</summary>
    static Dictionary<string, Dictionary<string, ResourceRow>>? files;

    public static void Construct(ResourceManager self, string baseName, Assembly assembly)
    {
        ArgumentNullException.ThrowIfNull(baseName);
        ArgumentNullException.ThrowIfNull(assembly);
        (self.BaseNameField, self.MainAssembly) = (baseName, assembly);
    }

    public static void Construct(ResourceManager self, Type resourceSource)
    {
        ArgumentNullException.ThrowIfNull(resourceSource);
        Construct(self, resourceSource.Namespace is { } space ? space + "." + resourceSource.Name : resourceSource.Name, resourceSource.Assembly);
    }

    public static void ReleaseAllResources(ResourceManager self) { }
    public static object? GetObject(ResourceManager self, string name, CultureInfo? culture, bool wrapsStreams) => GetString(self, name, culture);

    public static string? GetString(ResourceManager self, string name, CultureInfo? culture)
    {
        ArgumentNullException.ThrowIfNull(name);
        Dictionary<string, ResourceRow> entries = Entries(self);
        if (entries.TryGetValue(name, out ResourceRow row)) return Text(row);
        if (!self.IgnoreCase) return null;
        foreach (var entry in entries)
        {
            if (entry.Key.Equals(name, StringComparison.OrdinalIgnoreCase)) return Text(entry.Value);
        }
        return null;
    }

    static string Text(ResourceRow row)
    {
        if (row.Length < 0) Faults.Unsupported("Stackmark does not support resources that are not strings: " + Utf8.Name(row.Key));
        return Encoding.UTF8.GetString((byte*)row.Content, row.Length);
    }

    static Dictionary<string, ResourceRow> Entries(ResourceManager manager)
    {
        var assembly = (NamedAssembly)manager.MainAssembly!;
        string file = manager.BaseNameField + ".resources", key = assembly.FullName + "/" + file;
        if ((files ??= []).TryGetValue(key, out var entries)) return entries;
        foreach (ResourceRow row in ResourceRow.Of(Machine.ResourceStrings, assembly.NameAddress))
        {
            if (!Utf8.Name(row.File).Equals(file, StringComparison.OrdinalIgnoreCase)) continue;
            // Each file's first row has no key, so that an empty one is there too.
            entries ??= [];
            if (row.Key != 0) entries[Utf8.Name(row.Key)] = row;
        }
        return files[key] = entries ?? throw new MissingManifestResourceException("Could not find the resource \"" + file + "\" in " + assembly.FullName + ".");
    }
}
