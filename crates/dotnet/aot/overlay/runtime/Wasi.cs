using System;
using System.IO;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace Stackmark;

/// <summary>What a module imports of WASI.</summary>
static unsafe class Wasi
{
    const string Module = "wasi_snapshot_preview1";
    public const int Input = 0, Output = 1, Error = 2;

    /// <summary>Stackmark's own host keeps stack traces behind this descriptor. Any other refuses it.</summary>
    const int Traces = int.MaxValue;

    [DllImport(Module)] static extern int fd_write(int descriptor, uint vectors, int count, uint written);
    [DllImport(Module)] static extern int fd_read(int descriptor, uint vectors, int count, uint read);
    [DllImport(Module)] public static extern int args_sizes_get(uint count, uint size);
    [DllImport(Module)] public static extern int args_get(uint pointers, uint text);
    [DllImport(Module)] static extern int clock_time_get(int clock, ulong precision, uint time);
    [DllImport(Module)] public static extern int random_get(uint buffer, int length);
    [DllImport(Module)] static extern void proc_exit(int code);

    /// <summary>Ends the program. wasmtime takes only statuses up to 125, so only Stackmark's own host gets others.</summary>
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void Exit(int status)
    {
        const int Highest = 125;
        uint written;
        bool isAllowed = (uint)status <= Highest || fd_write(Traces, 0, 0, (uint)&written) == 0;
        proc_exit(isAllowed ? status : Highest);
    }

    public static void Write(int descriptor, ReadOnlySpan<byte> bytes)
    {
        // Slicing the span would bring its exception, and the formatting of that one's message, into every module.
        fixed (byte* start = bytes)
        {
            for (int done = 0, written; done < bytes.Length; done += written)
            {
                ulong vector = (uint)(start + done) | (ulong)(bytes.Length - done) << 32;
                Check(fd_write(descriptor, (uint)&vector, 1, (uint)&written));
            }
        }
    }

    /// <summary>
    /// Gives the number of a trace that adds so many of the caller's frames to an earlier one, or 0. With no frames,
    /// it tells the host that the program is about to fail for the exception with that trace.
    /// </summary>
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static uint Trace(uint earlier, uint frames)
    {
        uint trace = 0;
        ulong message = earlier | (ulong)frames << 32, vector = (uint)&message | 8UL << 32;
        fd_write(Traces, (uint)&vector, 1, (uint)&trace);
        return trace;
    }

    public static int Read(int descriptor, Span<byte> buffer)
    {
        fixed (byte* start = buffer)
        {
            int read;
            ulong vector = (uint)start | (ulong)buffer.Length << 32;
            Check(fd_read(descriptor, (uint)&vector, 1, (uint)&read));
            return read;
        }
    }

    /// <summary>Nanoseconds since 1970, or on a clock that never goes back.</summary>
    public static long Time(bool isMonotonic)
    {
        long time;
        Check(clock_time_get(isMonotonic ? 1 : 0, 1, (uint)&time));
        return time;
    }

    public static void Check(int errno)
    {
        if (errno != 0) throw new IOException("A call to the host failed.", errno);
    }
}
