using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;

namespace Stackmark;

/// <summary>
/// The functions that an exception has passed, from one throw to its handler. They are kept only in a program that
/// prints them. The compiler's table then starts with <see cref="Record"/>, and has two words for each of the user's
/// methods: its function or 0, and its text.
/// </summary>
sealed class Thrown(Thrown? earlier, uint[] functions)
{
    const int MostFrames = 256;

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void Record(Exception exception, uint count)
    {
        if (exception is OutOfMemoryException) return;
        var passed = new List<uint>();
        // The first frame is this method's, which `count` leaves out. A funclet's method has a frame too.
        var frames = new Frames(Machine.StackPointer);
        for (uint seen = 0; seen <= count && seen < MostFrames && frames.MoveNext(); seen++)
        {
            if (!frames.IsFunclet) passed.Add(Machine.At<uint>(frames.Address));
        }
        exception._stackTrace = new Thrown(Unsafe.As<Thrown>(exception._stackTrace), passed.ToArray());
    }

    public override string ToString()
    {
        var throws = new List<Thrown>();
        for (Thrown? thrown = this; thrown != null; thrown = thrown.Earlier) throws.Add(thrown);
        string text = "", handler = "";
        for (int index = throws.Count - 1; index >= 0; index--)
        {
            // A method that throws again is the one that caught, and has its line already.
            bool isFirst = true;
            foreach (uint function in throws[index].Functions)
            {
                if (LineOf(function) is not { } line) continue;
                if (!isFirst || line != handler) text += (text.Length == 0 ? "   at " : "\n   at ") + line;
                (handler, isFirst) = (line, false);
            }
        }
        return text;
    }

    Thrown? Earlier => earlier;
    uint[] Functions => functions;

    static string? LineOf(uint function)
    {
        for (uint row = Machine.FrameNames + 4; Machine.At<uint>(row + 4) != 0; row += 8)
        {
            if (Machine.At<uint>(row) == function) return Utf8.Name(Machine.At<uint>(row + 4));
        }
        return null;
    }
}
