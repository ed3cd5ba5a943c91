namespace Stackmark;

/// <summary>Checked multiplication of 64-bit integers.</summary>
static partial class Arithmetic
{
    public static long Multiply(long left, long right)
    {
        long product = left * right;
        bool isSmall = left == (int)left && right == (int)right;
        if (!isSmall && (left == -1 ? right == long.MinValue : left != 0 && product / left != right)) Faults.Overflow();
        return product;
    }

    public static ulong MultiplyUnsigned(ulong left, ulong right)
    {
        ulong product = left * right;
        if ((left | right) > uint.MaxValue && left != 0 && product / left != right) Faults.Overflow();
        return product;
    }
}
