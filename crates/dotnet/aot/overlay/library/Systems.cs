using System;
using System.Runtime.InteropServices;

namespace Stackmark;

/// <summary>The program runs on WASI, whatever system the installed class library is for.</summary>
[Replaces("System.OperatingSystem")]
static class Systems
{
    public static bool IsWasi() => true;
    public static bool IsLinux() => false;
    public static bool IsMacOS() => false;
    public static bool IsFreeBSD() => false;
    public static bool IsWindows() => false;

    public static bool IsOSPlatform(string platform)
    {
        ArgumentNullException.ThrowIfNull(platform);
        return platform.Equals("WASI", StringComparison.OrdinalIgnoreCase);
    }
}

[Replaces("System.Runtime.InteropServices.RuntimeInformation")]
static class Architectures
{
    public static Architecture ProcessArchitecture => Architecture.Wasm;
    public static Architecture OSArchitecture => Architecture.Wasm;
    public static string OSDescription => "WASI";
    public static string RuntimeIdentifier => "wasi-wasm";
}

[Replaces("System.Environment")]
static class SystemVersions
{
    public static OperatingSystem GetOSVersion() => new(PlatformID.Other, new Version(1, 0, 0, 0));
}

/// <summary>What the program has not set itself comes from its <c>.runtimeconfig.json</c>.</summary>
[Replaces("System.AppContext")]
static class Settings
{
    public static object? GetData(string name)
    {
        ArgumentNullException.ThrowIfNull(name);
        if (AppContext.s_dataStore is { } store && store.TryGetValue(name, out object? data)) return data;
        string all = Machine.Settings;
        for (int at = 0; at < all.Length;)
        {
            string key = Next(all, ref at), value = Next(all, ref at);
            if (key == name) return value;
        }
        return null;
    }

    static string Next(string all, ref int at)
    {
        int start = at;
        while (all[at++] != 0) { }
        return all[start..(at - 1)];
    }
}
