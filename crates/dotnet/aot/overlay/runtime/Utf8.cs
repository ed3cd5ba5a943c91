using System;
using System.Runtime.CompilerServices;

namespace Stackmark;

/// <summary>
/// UTF-8 for what every module can reach: the names of types, and the report of an unhandled exception. The class
/// library's encodings would bring their fallbacks, and with those all of its formatting.
/// </summary>
static class Utf8
{
    /// <summary>A name that the compiler has written, which is valid and ends in 0.</summary>
    public static string Name(uint address)
    {
        string name = Heap.NewString(Decode(address, null));
        Decode(address, name);
        return name;
    }

    /// <summary>Gives the number of code units, and puts them into <paramref name="text"/> if there is one.</summary>
    static int Decode(uint address, string? text)
    {
        int length = 0;
        for (uint code; (code = Machine.At<byte>(address++)) != 0; length++)
        {
            int following = code < 0x80 ? 0 : code < 0xE0 ? 1 : code < 0xF0 ? 2 : 3;
            if (following > 0) code &= 0x3Fu >> following;
            for (; following > 0; following--) code = code << 6 | Machine.At<byte>(address++) & 0x3Fu;
            if (code > 0xFFFF)
            {
                if (text != null) Unit(text, length) = (char)(0xD7C0 + (code >> 10));
                (code, length) = (0xDC00 | code & 0x3FF, length + 1);
            }
            if (text != null) Unit(text, length) = (char)code;
        }
        return length;
    }

    static ref char Unit(string text, int index) => ref Unsafe.Add(ref text._firstChar, index);

    /// <summary>Half a surrogate pair becomes U+FFFD.</summary>
    public static ReadOnlySpan<byte> Encode(string text)
    {
        var bytes = new byte[3L * text.Length + 1];
        int size = 0;
        for (int index = 0; index < text.Length; index++)
        {
            uint code = Unit(text, index);
            if (code - 0xD800 < 0x800)
            {
                // A string ends in a 0, so there always is a next unit.
                uint low = Unit(text, index + 1) - 0xDC00u;
                bool isPair = code < 0xDC00 && low < 0x400;
                code = isPair ? (code - 0xD7C0) << 10 | low : 0xFFFD;
                if (isPair) index++;
            }
            int following = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
            bytes[size++] = (byte)(following == 0 ? code : 0xFF80u >> following | code >> 6 * following);
            while (following-- > 0) bytes[size++] = (byte)(0x80 | code >> 6 * following & 0x3F);
        }
        return new(ref bytes[0], size);
    }
}
