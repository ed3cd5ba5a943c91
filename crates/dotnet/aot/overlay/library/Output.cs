using System;
using System.IO;
using System.Runtime.CompilerServices;
using System.Text;

namespace Stackmark;

/// <summary>
/// Until a program asks for the console's writer or changes its encoding, strings and integers go straight to the host.
/// A program that does neither has no writer, no encodings, and none of the formatting that their exceptions need.
/// </summary>
[Replaces("System.Console")]
static unsafe class Output
{
    /// <summary>In characters for a writer, as on .NET, and in bytes without one.</summary>
    const int BufferSize = 256;

    static TextWriter? output, error;
    static bool isOutputSet, isErrorSet;
    static Encoding? encoding;

    /// <summary>The first half of a surrogate pair that the last text ended with, or 0.</summary>
    static char unfinished;

    public static TextWriter get_Out()
    {
        if (output != null) return output;
        output = Open(Wasi.Output);
        if (unfinished != 0) output.Write(unfinished);
        unfinished = default;
        return output;
    }

    public static TextWriter get_Error() => error ??= Open(Wasi.Error);

    public static void SetOut(TextWriter newOut)
    {
        ArgumentNullException.ThrowIfNull(newOut);
        (output, isOutputSet) = (Synchronized(newOut), true);
    }

    public static void SetError(TextWriter newError)
    {
        ArgumentNullException.ThrowIfNull(newError);
        (error, isErrorSet) = (Synchronized(newError), true);
    }

    public static Encoding get_OutputEncoding() => encoding ?? Terminal.GetConsoleEncoding();

    public static void set_OutputEncoding(Encoding value)
    {
        ArgumentNullException.ThrowIfNull(value);
        if (!isOutputSet) get_Out().Flush();
        if (!isErrorSet) error?.Flush();
        encoding = (Encoding)value.Clone();
        if (!isOutputSet) output = Open(Wasi.Output);
        if (!isErrorSet) error = null;
    }

    public static void Write(string? value)
    {
        if (output != null) output.Write(value);
        else Print(value, "");
    }

    public static void WriteLine(string? value)
    {
        if (output != null) output.WriteLine(value);
        else Print(value, "\n");
    }

    public static void WriteLine()
    {
        if (output != null) output.WriteLine();
        else Print("", "\n");
    }

    public static void WriteLine(int value)
    {
        if (output != null) output.WriteLine(value);
        else Print(value.ToString(), "\n");
    }

    public static void WriteLine(long value)
    {
        if (output != null) output.WriteLine(value);
        else Print(value.ToString(), "\n");
    }

    static TextWriter Synchronized(TextWriter writer) => writer == TextWriter.Null ? writer : TextWriter.Synchronized(writer);

    static TextWriter Open(int descriptor)
    {
        var writer = new StreamWriter(new StandardStream(descriptor), get_OutputEncoding(), BufferSize, true);
        // The console never writes a byte-order mark.
        writer._haveWrittenPreamble = true;
        writer.AutoFlush = true;
        return TextWriter.Synchronized(writer);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Print(string? text, string end)
    {
        byte* buffer = stackalloc byte[BufferSize + 8];
        int size = 0;
        for (int part = 0; part < 2; part++, text = end)
        {
            foreach (char unit in text ?? "")
            {
                size += Encode(unit, buffer + size);
                if (size < BufferSize) continue;
                Wasi.Write(Wasi.Output, new(ref *buffer, size));
                size = 0;
            }
        }
        Wasi.Write(Wasi.Output, new(ref *buffer, size));
    }

    /// <summary>Gives the number of bytes, which is at most 6. Half a surrogate pair becomes U+FFFD.</summary>
    static int Encode(char unit, byte* bytes)
    {
        const uint Replacement = 0xFFFD;
        char first = unfinished;
        unfinished = char.IsHighSurrogate(unit) ? unit : default;
        if (first != 0 && char.IsLowSurrogate(unit)) return Put(UnicodeUtility.GetScalarFromUtf16SurrogatePair(first, unit), bytes);
        int size = first != 0 ? Put(Replacement, bytes) : 0;
        return unfinished != 0 ? size : size + Put(char.IsLowSurrogate(unit) ? Replacement : unit, bytes + size);
    }

    static int Put(uint scalar, byte* bytes)
    {
        Rune.UnsafeCreate(scalar).TryEncodeToUtf8(new(ref *bytes, 4), out int size);
        return size;
    }
}
