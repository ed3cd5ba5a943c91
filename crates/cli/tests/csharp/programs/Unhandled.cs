// An exception that nothing catches: filters run, and then the program ends.
try
{
    Console.WriteLine(Depth(3));
}
catch (InvalidOperationException error) when (Declines(error))
{
    Console.WriteLine("not reached");
}

static int Depth(int n) => n == 0 ? throw new InvalidOperationException("no way on") : Depth(n - 1) + 1;

static bool Declines(Exception error)
{
    Console.WriteLine("filter saw: " + error.Message);
    return false;
}
