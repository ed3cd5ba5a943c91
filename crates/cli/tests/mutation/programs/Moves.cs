using System;
using System.Collections.Generic;

sealed partial class Crate
{
    public int Tare = 2;
}

static partial class Depot
{
    static int Guarded(int stage)
    {
        double share = stage / 2.0;
        bool odd = stage % 2 == 1;
        char letter = (char)('a' + stage);
        try
        {
            if (!odd)
                throw new InvalidOperationException();
            stage += letter;
        }
        finally
        {
            stage += (int)share;
        }
        return stage;
    }

    static int Captured(int start)
    {
        int total = 11;
        Action<int> add = step => total += step + start;
        var seen = new List<int> { 6 };
        foreach (int square in Squares(3))
        {
            add(square);
        }
        return total + seen.Count;
    }

    static IEnumerable<int> Squares(int root)
    {
        int square = root * root;
        yield return square;
    }

    static int Uncalled(int value) => value > 0 ? 1 : 2;
}
