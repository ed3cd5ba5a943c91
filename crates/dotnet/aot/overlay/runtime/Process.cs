using System;
using System.Collections;
using System.Collections.Generic;
using System.Text;

namespace Stackmark;

/// <summary>The program's start, its arguments and its end. Its environment starts empty.</summary>
[Replaces("System.Environment")]
static unsafe class Process
{
    static Dictionary<string, string>? variables;

    public static int ExitCode { get; set; }

    public static void Start()
    {
        Boundary.Prepare();
        _Exit(Machine.RunMain());
    }

    public static string[] Arguments()
    {
        // A range would bring the making of arrays by type into every module.
        string[] all = GetCommandLineArgs(), rest = new string[Math.Max(all.Length - 1, 0)];
        for (int index = 0; index < rest.Length; index++) rest[index] = all[index + 1];
        return rest;
    }

    public static string[] GetCommandLineArgs()
    {
        int count, size;
        Wasi.Check(Wasi.args_sizes_get((uint)&count, (uint)&size));
        var arguments = new string[count];
        fixed (byte* buffer = new byte[4 * count + size])
        {
            Wasi.Check(Wasi.args_get((uint)buffer, (uint)(buffer + 4 * count)));
            for (int index = 0; index < count; index++) arguments[index] = Text(((uint*)buffer)[index]);
        }
        return arguments;
    }

    /// <summary>The UTF-8 at an address, up to a 0.</summary>
    static string Text(uint address)
    {
        int length = 0;
        while (Machine.At<byte>(address + (uint)length) != 0) length++;
        return Decode(address, length);
    }

    /// <summary>As <see cref="Encoding.UTF8"/> does it, which would bring most of the library's formatting along.</summary>
    static string Decode(uint address, int length)
    {
        var units = new char[length + 1];
        int count = 0;
        for (int at = 0, read; at < length; at += read)
        {
            Rune.DecodeFromUtf8(new(ref Machine.At<byte>(address + (uint)at), length - at), out Rune rune, out read);
            rune.TryEncodeToUtf16(new(ref units[count], 2), out int written);
            count += written;
        }
        return new string(new ReadOnlySpan<char>(ref units[0], count));
    }

    public static void _Exit(int code)
    {
        ExitCode = code;
        AppDomain.OnProcessExit();
        Wasi.Exit(ExitCode);
    }

    public static void FailFast(string? message) => Exceptions.Abort("Process terminated.\n" + message + "\n");
    public static void FailFast(string? message, Exception? cause) => FailFast(message);
    public static void FailFast(string? message, Exception? cause, string? source) => FailFast(message);

    public static int CurrentManagedThreadId => 1;
    public static int ProcessorCount => 1;
    public static bool IsSingleProcessor => true;
    public static int GetProcessorCount() => 1;
    public static int GetProcessId() => 1;
    public static int GetSystemPageSize() => 4096;
    public static string StackTrace => "";

    public static string? GetEnvironmentVariableCore(string name) => variables?.GetValueOrDefault(name);
    public static string? GetEnvironmentVariableCore_NoArrayPool(string name) => GetEnvironmentVariableCore(name);
    public static IDictionary GetEnvironmentVariables() => new Hashtable(variables ?? []);

    public static void SetEnvironmentVariableCore(string name, string? value)
    {
        variables ??= [];
        if (value == null) variables.Remove(name);
        else variables[name] = value;
    }
}

[Replaces("System.AppDomain")]
static class Domains
{
    public static string get_FriendlyName(AppDomain self) => Process.GetCommandLineArgs()[0];
}
