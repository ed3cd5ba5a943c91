using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using System.Threading.Tasks;

// Prints the stack trace of one failure. With MONO, it calls only what is left of the core library in a trimmed app.
static class Traced
{
    static void Main()
    {
        try
        {
            new Shop<int>.Cart().Total(1); // Main
        }
        catch (Exception failure)
        {
            Report(failure);
        }
    }

    static void Report(Exception failure)
    {
#if MONO
        throw new Exception(failure.StackTrace);
#else
        Console.WriteLine(failure.StackTrace);
#endif
    }
}

class Shop<T>
{
    public class Cart
    {
        int count;

        [MethodImpl(MethodImplOptions.NoInlining)]
        public int Total(int first)
        {
            count++;
            return Total("first") + first; // Total(int)
        }

        [MethodImpl(MethodImplOptions.NoInlining)]
        int Total(string name)
        {
            count++;
#if MONO
            Fill(); // Total(string) without state machines
#else
            IEnumerator<int> prices = Prices();
            count += prices.MoveNext() ? 1 : 0; // Total(string)
#endif
            return count;
        }

        IEnumerator<int> Prices()
        {
            count++;
            Load().GetAwaiter().GetResult(); // Prices
            yield return count;
        }

#pragma warning disable CS1998
        async Task Load()
        {
            count++;
            Fill(); // Load
        }

        [MethodImpl(MethodImplOptions.NoInlining)]
        void Fill()
        {
            Cart other = Copy(); // Copy
            other.count++;
            other.Check(); // Fill
        }

        [MethodImpl(MethodImplOptions.NoInlining)]
        Cart Copy() => new Cart();

        [MethodImpl(MethodImplOptions.NoInlining)]
        void Check() => throw new Exception("empty"); // Check
    }
}
