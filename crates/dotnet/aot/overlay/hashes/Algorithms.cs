using System;
using static System.Buffers.Binary.BinaryPrimitives;
using static System.Numerics.BitOperations;

namespace Stackmark;

/// <summary>RFC 1321.</summary>
sealed class Md5() : BlockDigest(64)
{
    /// <summary>The first 32 bits of the sines of 1 to 64, without their signs.</summary>
    static ReadOnlySpan<uint> Sines =>
    [
        0xD76AA478, 0xE8C7B756, 0x242070DB, 0xC1BDCEEE, 0xF57C0FAF, 0x4787C62A, 0xA8304613, 0xFD469501,
        0x698098D8, 0x8B44F7AF, 0xFFFF5BB1, 0x895CD7BE, 0x6B901122, 0xFD987193, 0xA679438E, 0x49B40821,
        0xF61E2562, 0xC040B340, 0x265E5A51, 0xE9B6C7AA, 0xD62F105D, 0x02441453, 0xD8A1E681, 0xE7D3FBC8,
        0x21E1CDE6, 0xC33707D6, 0xF4D50D87, 0x455A14ED, 0xA9E3E905, 0xFCEFA3F8, 0x676F02D9, 0x8D2A4C8A,
        0xFFFA3942, 0x8771F681, 0x6D9D6122, 0xFDE5380C, 0xA4BEEA44, 0x4BDECFA9, 0xF6BB4B60, 0xBEBFBC70,
        0x289B7EC6, 0xEAA127FA, 0xD4EF3085, 0x04881D05, 0xD9D4D039, 0xE6DB99E5, 0x1FA27CF8, 0xC4AC5665,
        0xF4292244, 0x432AFF97, 0xAB9423A7, 0xFC93A039, 0x655B59C3, 0x8F0CCC92, 0xFFEFF47D, 0x85845DD1,
        0x6FA87E4F, 0xFE2CE6E0, 0xA3014314, 0x4E0811A1, 0xF7537E82, 0xBD3AF235, 0x2AD7D2BB, 0xEB86D391,
    ];

    static ReadOnlySpan<byte> Rotations => [7, 12, 17, 22, 5, 9, 14, 20, 4, 11, 16, 23, 6, 10, 15, 21];

    public override int Size => 16;
    protected override bool IsBigEndian => false;
    protected override ulong[] InitialState() => [0x67452301, 0xEFCDAB89, 0x98BADCFE, 0x10325476];

    protected override void Mix(ReadOnlySpan<byte> block)
    {
        uint a = (uint)state[0], b = (uint)state[1], c = (uint)state[2], d = (uint)state[3];
        for (int step = 0; step < 64; step++)
        {
            (uint mixed, int word) = (step / 16) switch
            {
                0 => (b & c | ~b & d, step),
                1 => (b & d | c & ~d, 5 * step + 1),
                2 => (b ^ c ^ d, 3 * step + 5),
                _ => (c ^ (b | ~d), 7 * step),
            };
            uint sum = a + mixed + Sines[step] + ReadUInt32LittleEndian(block[(word % 16 * 4)..]);
            (a, b, c, d) = (d, b + RotateLeft(sum, Rotations[step / 16 * 4 + step % 4]), b, c);
        }
        ReadOnlySpan<uint> result = [a, b, c, d];
        for (int index = 0; index < result.Length; index++) state[index] = (uint)state[index] + result[index];
    }
}

/// <summary>FIPS 180-4, section 6.1.</summary>
sealed class Sha1() : BlockDigest(64)
{
    public override int Size => 20;
    protected override ulong[] InitialState() => [0x67452301, 0xEFCDAB89, 0x98BADCFE, 0x10325476, 0xC3D2E1F0];

    protected override void Mix(ReadOnlySpan<byte> block)
    {
        Span<uint> words = stackalloc uint[80];
        uint a = (uint)state[0], b = (uint)state[1], c = (uint)state[2], d = (uint)state[3], e = (uint)state[4];
        for (int step = 0; step < 80; step++)
        {
            words[step] = step < 16
                ? ReadUInt32BigEndian(block[(4 * step)..])
                : RotateLeft(words[step - 3] ^ words[step - 8] ^ words[step - 14] ^ words[step - 16], 1);
            uint mixed = (step / 20) switch
            {
                0 => (b & c | ~b & d) + 0x5A827999,
                1 => (b ^ c ^ d) + 0x6ED9EBA1,
                2 => (b & c | b & d | c & d) + 0x8F1BBCDC,
                _ => (b ^ c ^ d) + 0xCA62C1D6,
            };
            (a, b, c, d, e) = (RotateLeft(a, 5) + mixed + e + words[step], a, RotateLeft(b, 30), c, d);
        }
        ReadOnlySpan<uint> result = [a, b, c, d, e];
        for (int index = 0; index < result.Length; index++) state[index] = (uint)state[index] + result[index];
    }
}

/// <summary>FIPS 180-4, section 6.2. Its constants are the upper halves of those of <see cref="Sha512"/>.</summary>
sealed class Sha256() : BlockDigest(64)
{
    public override int Size => 32;

    protected override ulong[] InitialState()
    {
        var initial = new ulong[8];
        for (int index = 0; index < 8; index++) initial[index] = Sha512.SquareRoots[index] >> 32;
        return initial;
    }

    protected override void Mix(ReadOnlySpan<byte> block)
    {
        Span<uint> words = stackalloc uint[64];
        uint a = (uint)state[0], b = (uint)state[1], c = (uint)state[2], d = (uint)state[3];
        uint e = (uint)state[4], f = (uint)state[5], g = (uint)state[6], h = (uint)state[7];
        for (int step = 0; step < 64; step++)
        {
            words[step] = step < 16
                ? ReadUInt32BigEndian(block[(4 * step)..])
                : Spread(words[step - 2], 17, 19, 10) + words[step - 7] + Spread(words[step - 15], 7, 18, 3) + words[step - 16];
            uint first = h + Rotated(e, 6, 11, 25) + (e & f ^ ~e & g) + (uint)(Sha512.CubeRoots[step] >> 32) + words[step];
            uint second = Rotated(a, 2, 13, 22) + (a & b ^ a & c ^ b & c);
            (a, b, c, d, e, f, g, h) = (first + second, a, b, c, d + first, e, f, g);
        }
        ReadOnlySpan<uint> result = [a, b, c, d, e, f, g, h];
        for (int index = 0; index < result.Length; index++) state[index] = (uint)state[index] + result[index];
    }

    static uint Rotated(uint word, int one, int two, int three) => RotateRight(word, one) ^ RotateRight(word, two) ^ RotateRight(word, three);
    static uint Spread(uint word, int one, int two, int shift) => RotateRight(word, one) ^ RotateRight(word, two) ^ word >> shift;
}

/// <summary>FIPS 180-4, sections 6.4 and 6.5: SHA-512, or with a size of 48 bytes SHA-384.</summary>
sealed class Sha512(int size) : BlockDigest(128)
{
    /// <summary>The first 64 bits of the fractions of the square roots of the first primes.</summary>
    public static ReadOnlySpan<ulong> SquareRoots =>
    [
        0x6A09E667F3BCC908, 0xBB67AE8584CAA73B, 0x3C6EF372FE94F82B, 0xA54FF53A5F1D36F1,
        0x510E527FADE682D1, 0x9B05688C2B3E6C1F, 0x1F83D9ABFB41BD6B, 0x5BE0CD19137E2179,
        0xCBBB9D5DC1059ED8, 0x629A292A367CD507, 0x9159015A3070DD17, 0x152FECD8F70E5939,
        0x67332667FFC00B31, 0x8EB44A8768581511, 0xDB0C2E0D64F98FA7, 0x47B5481DBEFA4FA4,
    ];

    /// <summary>The same of their cube roots.</summary>
    public static ReadOnlySpan<ulong> CubeRoots =>
    [
        0x428A2F98D728AE22, 0x7137449123EF65CD, 0xB5C0FBCFEC4D3B2F, 0xE9B5DBA58189DBBC, 0x3956C25BF348B538,
        0x59F111F1B605D019, 0x923F82A4AF194F9B, 0xAB1C5ED5DA6D8118, 0xD807AA98A3030242, 0x12835B0145706FBE,
        0x243185BE4EE4B28C, 0x550C7DC3D5FFB4E2, 0x72BE5D74F27B896F, 0x80DEB1FE3B1696B1, 0x9BDC06A725C71235,
        0xC19BF174CF692694, 0xE49B69C19EF14AD2, 0xEFBE4786384F25E3, 0x0FC19DC68B8CD5B5, 0x240CA1CC77AC9C65,
        0x2DE92C6F592B0275, 0x4A7484AA6EA6E483, 0x5CB0A9DCBD41FBD4, 0x76F988DA831153B5, 0x983E5152EE66DFAB,
        0xA831C66D2DB43210, 0xB00327C898FB213F, 0xBF597FC7BEEF0EE4, 0xC6E00BF33DA88FC2, 0xD5A79147930AA725,
        0x06CA6351E003826F, 0x142929670A0E6E70, 0x27B70A8546D22FFC, 0x2E1B21385C26C926, 0x4D2C6DFC5AC42AED,
        0x53380D139D95B3DF, 0x650A73548BAF63DE, 0x766A0ABB3C77B2A8, 0x81C2C92E47EDAEE6, 0x92722C851482353B,
        0xA2BFE8A14CF10364, 0xA81A664BBC423001, 0xC24B8B70D0F89791, 0xC76C51A30654BE30, 0xD192E819D6EF5218,
        0xD69906245565A910, 0xF40E35855771202A, 0x106AA07032BBD1B8, 0x19A4C116B8D2D0C8, 0x1E376C085141AB53,
        0x2748774CDF8EEB99, 0x34B0BCB5E19B48A8, 0x391C0CB3C5C95A63, 0x4ED8AA4AE3418ACB, 0x5B9CCA4F7763E373,
        0x682E6FF3D6B2B8A3, 0x748F82EE5DEFB2FC, 0x78A5636F43172F60, 0x84C87814A1F0AB72, 0x8CC702081A6439EC,
        0x90BEFFFA23631E28, 0xA4506CEBDE82BDE9, 0xBEF9A3F7B2C67915, 0xC67178F2E372532B, 0xCA273ECEEA26619C,
        0xD186B8C721C0C207, 0xEADA7DD6CDE0EB1E, 0xF57D4F7FEE6ED178, 0x06F067AA72176FBA, 0x0A637DC5A2C898A6,
        0x113F9804BEF90DAE, 0x1B710B35131C471B, 0x28DB77F523047D84, 0x32CAAB7B40C72493, 0x3C9EBE0A15C9BEBC,
        0x431D67C49C100D4C, 0x4CC5D4BECB3E42B6, 0x597F299CFC657E2A, 0x5FCB6FAB3AD6FAEC, 0x6C44198C4A475817,
    ];

    public override int Size => size;
    protected override ulong[] InitialState() => SquareRoots.Slice(size == 64 ? 0 : 8, 8).ToArray();

    protected override void Mix(ReadOnlySpan<byte> block)
    {
        Span<ulong> words = stackalloc ulong[80];
        ulong a = state[0], b = state[1], c = state[2], d = state[3], e = state[4], f = state[5], g = state[6], h = state[7];
        for (int step = 0; step < 80; step++)
        {
            words[step] = step < 16
                ? ReadUInt64BigEndian(block[(8 * step)..])
                : Spread(words[step - 2], 19, 61, 6) + words[step - 7] + Spread(words[step - 15], 1, 8, 7) + words[step - 16];
            ulong first = h + Rotated(e, 14, 18, 41) + (e & f ^ ~e & g) + CubeRoots[step] + words[step];
            ulong second = Rotated(a, 28, 34, 39) + (a & b ^ a & c ^ b & c);
            (a, b, c, d, e, f, g, h) = (first + second, a, b, c, d + first, e, f, g);
        }
        ReadOnlySpan<ulong> result = [a, b, c, d, e, f, g, h];
        for (int index = 0; index < result.Length; index++) state[index] += result[index];
    }

    static ulong Rotated(ulong word, int one, int two, int three) => RotateRight(word, one) ^ RotateRight(word, two) ^ RotateRight(word, three);
    static ulong Spread(ulong word, int one, int two, int shift) => RotateRight(word, one) ^ RotateRight(word, two) ^ word >> shift;
}
