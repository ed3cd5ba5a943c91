using System;
using System.IO;
using System.Text;

namespace Stackmark;

/// <summary>The console is three streams of UTF-8 that are not a terminal, so colours have no effect.</summary>
[Replaces("System.ConsolePal")]
static class Terminal
{
    const int NoColor = -1;

    public static Stream OpenStandardInput() => new StandardStream(Wasi.Input);
    public static Stream OpenStandardOutput() => new StandardStream(Wasi.Output);
    public static Stream OpenStandardError() => new StandardStream(Wasi.Error);
    public static TextReader GetOrCreateReader() => new StreamReader(OpenStandardInput(), GetConsoleEncoding(), false);
    public static Encoding GetConsoleEncoding() => Encoding.Default;
    public static void EnsureConsoleInitialized() { }
    public static bool IsInputRedirectedCore() => true;
    public static bool IsOutputRedirectedCore() => true;
    public static bool IsErrorRedirectedCore() => true;
    public static int get_ForegroundColor() => NoColor;
    public static int get_BackgroundColor() => NoColor;
    public static void set_ForegroundColor(int color) { }
    public static void set_BackgroundColor(int color) { }
    public static void ReadKey(bool isHidden) => throw new InvalidOperationException("Cannot read keys, as standard input is a stream. Try Console.Read.");
    public static void ResetColor() { }
    public static void Clear() { }
    public static void Beep() { }
    public static void set_Title(string title) { }
    public static void set_CursorVisible(bool isVisible) { }
    public static void SetCursorPosition(int left, int top) { }
}

sealed class StandardStream(int descriptor) : Stream
{
    public override bool CanRead => descriptor == Wasi.Input;
    public override bool CanWrite => !CanRead;
    public override bool CanSeek => false;
    public override long Length => throw new NotSupportedException(SR.NotSupported_UnseekableStream);
    public override long Position { get => Length; set => _ = Length; }

    public override long Seek(long offset, SeekOrigin origin) => Length;
    public override void SetLength(long value) => _ = Length;
    public override void Flush() { }
    public override int Read(byte[] buffer, int offset, int count) => Read(buffer.AsSpan(offset, count));
    public override int Read(Span<byte> buffer) => Wasi.Read(descriptor, buffer);
    public override void Write(byte[] buffer, int offset, int count) => Write(buffer.AsSpan(offset, count));
    public override void Write(ReadOnlySpan<byte> buffer) => Wasi.Write(descriptor, buffer);
}

/// <summary>Going through <c>BeginRead</c> and <c>BeginWrite</c> is right whether or not a stream overrides them.</summary>
[Replaces("System.IO.Stream")]
static class Streams
{
    public static bool HasOverriddenBeginEndRead(Stream self) => true;
    public static bool HasOverriddenBeginEndWrite(Stream self) => true;
}
