// A large heap that stays alive. Each round reads all over it, makes some garbage, and writes to some of its objects.
using System;

sealed class Item
{
    public long Key, Count, Total;
}

static class Program
{
    const int Writes = 100;

    static long Visit(Item[] items, uint state)
    {
        long sum = 0;
        for (int i = 0; i < 100_000; i++)
        {
            state = state * 1664525 + 1013904223;
            Item item = items[(state >> 4) % items.Length];
            sum += item.Key + (i % 16 == 0 ? state.ToString().Length : 0);
            if (i < Writes)
                item.Count++;
        }
        return sum;
    }

    static void Main(string[] args)
    {
        var items = new Item[10_000_000];
        for (int i = 0; i < items.Length; i++)
            items[i] = new Item { Key = i };
        long total = 0;
        for (int round = int.Parse(args[0]); round > 0; round--)
        {
            total += Visit(items, (uint)round);
            total %= 1_000_003;
        }
        Console.WriteLine(total);
    }
}
