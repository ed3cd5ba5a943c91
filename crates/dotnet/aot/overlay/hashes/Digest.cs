using System;

namespace Stackmark;

/// <summary>A hash function that is fed in pieces.</summary>
abstract class Digest
{
    public abstract int Size { get; }
    public abstract void Append(ReadOnlySpan<byte> data);

    /// <summary>Writes the hash of what has been appended. More may be appended afterwards.</summary>
    public abstract void Current(Span<byte> hash);
    public abstract void Reset();
    public abstract Digest Copy();
}

/// <summary>MD5, SHA-1 and SHA-2 all mix whole blocks into a state, and pad the last with a 1, zeros and the length.</summary>
abstract class BlockDigest(int blockSize) : Digest
{
    byte[] pending = new byte[blockSize];
    ulong length;

    /// <summary>The state's words. Those of 32 bits leave the upper halves empty.</summary>
    protected ulong[] state = [];

    public int BlockSize => blockSize;
    protected virtual bool IsBigEndian => true;
    protected abstract ulong[] InitialState();
    protected abstract void Mix(ReadOnlySpan<byte> block);

    public override void Reset() => (state, length) = (InitialState(), 0);

    public override void Append(ReadOnlySpan<byte> data)
    {
        while (!data.IsEmpty)
        {
            int filled = (int)(length % (uint)blockSize), taken = Math.Min(blockSize - filled, data.Length);
            data[..taken].CopyTo(pending.AsSpan(filled));
            if (filled + taken == blockSize) Mix(pending);
            length += (uint)taken;
            data = data[taken..];
        }
    }

    public override void Current(Span<byte> hash)
    {
        int wordSize = blockSize / 16, filled = (int)(length % (uint)blockSize);
        var padding = new byte[(filled + 1 + 2 * wordSize > blockSize ? 2 * blockSize : blockSize) - filled];
        padding[0] = 0x80;
        for (int index = 0; index < 8; index++) padding[padding.Length - 8 + index] = ByteOf(length * 8, index, 8);

        var last = (BlockDigest)Copy();
        last.Append(padding);
        for (int index = 0; index < Size; index++) hash[index] = ByteOf(last.state[index / wordSize], index % wordSize, wordSize);
    }

    public override Digest Copy()
    {
        var copy = (BlockDigest)MemberwiseClone();
        (copy.pending, copy.state) = ([.. pending], [.. state]);
        return copy;
    }

    byte ByteOf(ulong word, int index, int size) => (byte)(word >> 8 * (IsBigEndian ? size - 1 - index : index));
}

/// <summary>RFC 2104.</summary>
sealed class Hmac : Digest
{
    /// <summary>The hashes of the key's two paddings, to which nothing is ever appended.</summary>
    readonly Digest innerStart, outerStart;
    Digest inner;

    /// <summary>The algorithm must not have been used.</summary>
    public Hmac(BlockDigest algorithm, ReadOnlySpan<byte> key)
    {
        var block = new byte[algorithm.BlockSize];
        if (key.Length <= block.Length) key.CopyTo(block);
        else Extended(algorithm, key).Current(block);
        innerStart = Extended(algorithm, Masked(block, 0x36));
        outerStart = Extended(algorithm, Masked(block, 0x5C));
        inner = innerStart.Copy();
    }

    public override int Size => inner.Size;
    public override void Append(ReadOnlySpan<byte> data) => inner.Append(data);
    public override void Reset() => inner = innerStart.Copy();

    public override void Current(Span<byte> hash)
    {
        inner.Current(hash);
        Extended(outerStart, hash[..Size]).Current(hash);
    }

    public override Digest Copy()
    {
        var copy = (Hmac)MemberwiseClone();
        copy.inner = inner.Copy();
        return copy;
    }

    static Digest Extended(Digest start, ReadOnlySpan<byte> data)
    {
        Digest digest = start.Copy();
        digest.Append(data);
        return digest;
    }

    static byte[] Masked(byte[] block, byte mask)
    {
        var masked = new byte[block.Length];
        for (int index = 0; index < block.Length; index++) masked[index] = (byte)(block[index] ^ mask);
        return masked;
    }
}
