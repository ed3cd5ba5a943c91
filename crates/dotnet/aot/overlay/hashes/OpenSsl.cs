using System;
using System.Buffers.Binary;
using System.Runtime.InteropServices;

namespace Stackmark;

/// <summary>Stands for OpenSSL's context. The class library uses its own class for that only as a <c>SafeHandle</c>.</summary>
sealed class DigestHandle(Digest digest) : SafeHandle(0, ownsHandle: false)
{
    public Digest Digest => digest;
    public override bool IsInvalid => false;
    public override bool ReleaseHandle() => true;
}

/// <summary>The functions of OpenSSL that hash. An algorithm is known by the size of its hash, and 1 means success.</summary>
[Replaces("Interop+Crypto")]
static unsafe class OpenSsl
{
    const int Success = 1;

    public static int GetMaxMdSize() => 64;
    public static int EvpMdSize(nint algorithm) => (int)algorithm;
    public static bool HashAlgorithmSupported(string name) => SizeOf(name) != 0;
    public static void CheckValidOpenSslHandle(SafeHandle handle) { }
    public static Exception CreateOpenSslCryptographicException() => new System.Security.Cryptography.CryptographicException();

    public static nint HashAlgorithmToEvp(string name) => SizeOf(name) switch
    {
        0 when name.StartsWith("SHA3-", StringComparison.Ordinal) => throw new PlatformNotSupportedException("Stackmark does not support " + name + "."),
        0 => throw new System.Security.Cryptography.CryptographicException("'" + name + "' is not a known hash algorithm."),
        int size => size,
    };

    public static SafeHandle EvpMdCtxCreate(nint algorithm) => new DigestHandle(Start(algorithm));
    public static SafeHandle EvpMdCtxCopyEx(DigestHandle context) => new DigestHandle(context.Digest.Copy());
    public static int EvpDigestReset(DigestHandle context, nint algorithm) => HmacReset(context);
    public static int EvpDigestUpdate(DigestHandle context, ReadOnlySpan<byte> data, int length) => HmacUpdate(context, data, length);
    public static int EvpDigestCurrent(DigestHandle context, ref byte hash, ref uint length) => Write(context.Digest, ref hash);
    public static int EvpDigestFinalEx(DigestHandle context, ref byte hash, ref uint length) => Write(context.Digest, ref hash);

    public static int EvpDigestOneShot(nint algorithm, byte* data, int length, byte* hash, uint* written)
    {
        Digest digest = Start(algorithm);
        digest.Append(new ReadOnlySpan<byte>(data, length));
        *written = (uint)digest.Size;
        return Write(digest, ref *hash);
    }

    public static SafeHandle HmacCreate(ref byte key, int length, nint algorithm) =>
        new DigestHandle(new Hmac(Start(algorithm), MemoryMarshal.CreateReadOnlySpan(ref key, length)));

    public static SafeHandle HmacCopy(DigestHandle context) => EvpMdCtxCopyEx(context);
    public static int HmacCurrent(DigestHandle context, ref byte hash, ref int length) => Write(context.Digest, ref hash);
    public static int HmacFinal(DigestHandle context, ref byte hash, ref int length) => Write(context.Digest, ref hash);

    public static int HmacReset(DigestHandle context)
    {
        Open(context).Reset();
        return Success;
    }

    public static int HmacUpdate(DigestHandle context, ReadOnlySpan<byte> data, int length)
    {
        Open(context).Append(data[..length]);
        return Success;
    }

    /// <summary>This one gives the size of the hash.</summary>
    public static int HmacOneShot(nint algorithm, ReadOnlySpan<byte> key, ReadOnlySpan<byte> data, Span<byte> hash)
    {
        var hmac = new Hmac(Start(algorithm), key);
        hmac.Append(data);
        hmac.Current(hash);
        return hmac.Size;
    }

    /// <summary>RFC 8018, section 5.2.</summary>
    public static int Pbkdf2(ReadOnlySpan<byte> password, ReadOnlySpan<byte> salt, int iterations, nint algorithm, Span<byte> key)
    {
        var hmac = new Hmac(Start(algorithm), password);
        byte[] link = new byte[hmac.Size], first = [.. salt, 0, 0, 0, 0];
        key.Clear();
        for (int start = 0; start < key.Length; start += link.Length)
        {
            BinaryPrimitives.WriteInt32BigEndian(first.AsSpan(salt.Length), start / link.Length + 1);
            for (int round = 0; round < iterations; round++)
            {
                hmac.Reset();
                hmac.Append(round == 0 ? first : link);
                hmac.Current(link);
                for (int index = Math.Min(link.Length, key.Length - start); --index >= 0;) key[start + index] ^= link[index];
            }
        }
        return Success;
    }

    static int SizeOf(string name) => name switch { "MD5" => 16, "SHA1" => 20, "SHA256" => 32, "SHA384" => 48, "SHA512" => 64, _ => 0 };

    static BlockDigest Start(nint algorithm)
    {
        BlockDigest digest = algorithm switch { 16 => new Md5(), 20 => new Sha1(), 32 => new Sha256(), _ => new Sha512((int)algorithm) };
        digest.Reset();
        return digest;
    }

    static Digest Open(DigestHandle context)
    {
        ObjectDisposedException.ThrowIf(context.IsClosed, context);
        return context.Digest;
    }

    static int Write(Digest digest, ref byte hash)
    {
        digest.Current(MemoryMarshal.CreateSpan(ref hash, digest.Size));
        return Success;
    }
}

[Replaces("Interop+CryptoInitializer")]
static class OpenSslStart
{
    public static void Initialize() { }
}
