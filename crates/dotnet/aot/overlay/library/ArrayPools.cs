using System;
using System.Buffers;
using System.Numerics;

namespace Stackmark;

/// <summary>The shared pool keeps one array of each power of two.</summary>
[Replaces("System.Buffers.ArrayPool`1")]
static class ArrayPools
{
    public static ArrayPool<T> get_Shared<T>() => Shelf<T>.Instance ??= new Shelf<T>();

    sealed class Shelf<T> : ArrayPool<T>
    {
        const int Least = 16, Largest = 1 << 20;

        public static Shelf<T>? Instance;
        readonly T[]?[] kept = new T[21][];

        public override T[] Rent(int minimumLength)
        {
            ArgumentOutOfRangeException.ThrowIfNegative(minimumLength);
            if (minimumLength == 0) return [];
            if (minimumLength > Largest) return new T[minimumLength];
            int power = BitOperations.Log2((uint)Math.Max(minimumLength, Least) - 1) + 1;
            T[] array = kept[power] ?? new T[1 << power];
            kept[power] = null;
            return array;
        }

        public override void Return(T[] array, bool clearArray)
        {
            ArgumentNullException.ThrowIfNull(array);
            if (clearArray) Array.Clear(array);
            if (array.Length <= Largest && BitOperations.IsPow2(array.Length)) kept[BitOperations.Log2((uint)array.Length)] = array;
        }
    }
}
