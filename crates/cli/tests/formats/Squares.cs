struct Range
{
    public int From;
    public long Total;
}

static class Squares
{
    static int turns;

    static int Square(int side) => side * side;

    static int Main()
    {
        var range = new Range { From = turns + 2 };
        try
        {
            for (int side = range.From; side < 5; side++)
                range.Total += Square(side);
        }
        finally
        {
            turns++;
        }
        return range.Total == 29 ? 0 : 1;
    }
}
