// Hashes and compression. Compressed bytes may differ from zlib's, so only what they decompress to is printed.
using System.IO.Compression;
using System.Security.Cryptography;

var random = new Random(1);
byte[] noise = new byte[70_000];
random.NextBytes(noise);

foreach (string name in new[] { "MD5", "SHA1", "SHA256", "SHA384", "SHA512" })
{
    var algorithm = new HashAlgorithmName(name);
    using var all = IncrementalHash.CreateHash(algorithm);
    // Every length around the ends of the blocks, for the data and for the key.
    for (int length = 0; length < 260; length++)
    {
        all.AppendData(CryptographicOperations.HashData(algorithm, noise.AsSpan(0, length)));
        all.AppendData(CryptographicOperations.HmacData(algorithm, noise.AsSpan(9, length), noise.AsSpan(0, 3)));
    }
    using var copy = all.Clone();
    Console.WriteLine(Convert.ToHexString([.. all.GetCurrentHash(), .. all.GetHashAndReset(), .. all.GetHashAndReset(), .. copy.GetCurrentHash()]));
}
using (var sha = SHA256.Create()) Console.WriteLine(Convert.ToHexString(sha.ComputeHash(new MemoryStream(noise))));
using (var hmac = new HMACSHA1([1])) Console.WriteLine(Convert.ToHexString([.. hmac.ComputeHash([2]), .. hmac.ComputeHash([3])]));
Console.WriteLine(Convert.ToHexString(Rfc2898DeriveBytes.Pbkdf2("secret"u8, "salt"u8, 3, HashAlgorithmName.SHA256, 40)));

byte[] text = [.. Enumerable.Range(0, 90_000).Select(index => (byte)("stack mark "[index % 11] + (random.Next(40) == 0 ? random.Next(90) : 0)))];
Func<Stream, CompressionLevel?, Stream>[] formats =
[
    (inner, level) => level is { } it ? new DeflateStream(inner, it, true) : new DeflateStream(inner, CompressionMode.Decompress),
    (inner, level) => level is { } it ? new ZLibStream(inner, it, true) : new ZLibStream(inner, CompressionMode.Decompress),
    (inner, level) => level is { } it ? new GZipStream(inner, it, true) : new GZipStream(inner, CompressionMode.Decompress),
];
foreach (var format in formats)
{
    foreach (byte[] data in new[] { [7], noise, text })
    {
        foreach (var level in new[] { CompressionLevel.NoCompression, CompressionLevel.Optimal })
        {
            var packed = new MemoryStream();
            using (Stream stream = format(packed, level))
            {
                stream.Write(data, 0, data.Length / 3);
                stream.Flush();
                stream.Write(data.AsSpan(data.Length / 3));
            }
            var unpacked = new MemoryStream();
            format(new MemoryStream(packed.ToArray()), null).CopyTo(unpacked);
            Console.Write($"{unpacked.ToArray().SequenceEqual(data)} {packed.Length < data.Length / 3} ");
        }
    }
    Console.WriteLine();
}

// Two members that another compressor wrote, the first with a name and dynamic codes, given a byte at a time.
byte[] members = Convert.FromBase64String("H4sICAAAAAAC/2EudHh0ABWOwQHAMAgCV2EEUWt0/8UKLxIFvADROHCQH2rQh2kswQgwpd3aynGyyJOfdA+VLb/S8nVLt/Hl4XuDkW+kT/+n+Wp/8t24V0GGGkhV0Z1MlbN8pX3u890xwJjkiYjbZhBhhilo4oxDVjSygyJTIsev59l6e/KVE6V+Q4u81Fe9/AFA3M4k/QAAAB+LCAAAAAAAAgNTSExPzMxTSMxLUUBjAQA6PR5yGgAAAA==");
Console.WriteLine(new StreamReader(new GZipStream(new Trickle(members), CompressionMode.Decompress)).ReadToEnd());
members[^6] ^= 1;
try { new GZipStream(new MemoryStream(members), CompressionMode.Decompress).CopyTo(Stream.Null); }
catch (InvalidDataException) { Console.WriteLine("damaged"); }

class Trickle(byte[] bytes) : MemoryStream(bytes)
{
    public override int Read(byte[] buffer, int offset, int count) => base.Read(buffer, offset, Math.Min(count, 1));
}
