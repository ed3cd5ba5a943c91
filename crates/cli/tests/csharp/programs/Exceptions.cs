// Two-pass exception handling, and the exceptions that instructions throw.
using System.Runtime.ExceptionServices;
using static System.Console;

Case("filters run before finally blocks", () =>
{
    try
    {
        try { Throw("a"); }
        catch (FormatException) { Write("wrong type "); }
        catch (Failure) when (Say("inner filter", false)) { Write("declined "); }
        finally { Write("finally "); }
    }
    catch (Failure error) when (Say("outer filter", true)) { Write(error.Message); }
});
Case("a filter that throws declines", () =>
{
    try { Throw("a"); }
    catch when (Throw("b") > 0) { Write("wrong"); }
    catch (Failure error) { Write(error.Message); }
});
Case("a filter catches its own exception", () =>
{
    try { Throw("a"); }
    catch (Failure error) when (Recovers()) { Write(error.Message); }
});
Case("a finally block replaces the exception", () =>
{
    try { Throw("a"); }
    finally { Throw("b"); }
});
Case("a finally block catches its own exception", () =>
{
    try { Throw("a"); }
    finally
    {
        try { Throw("b"); }
        catch (Failure error) { Write(error.Message + " "); }
    }
});
Case("rethrow after another exception", () =>
{
    try { Throw("a"); }
    catch (Failure)
    {
        Recovers();
        throw;
    }
});
Case("a catch block is not guarded by its siblings", () =>
{
    try { Throw("a"); }
    catch (Failure error) { throw new FormatException("wrapped", error); }
    catch (FormatException) { Write("wrong"); }
});
Case("leaving through finally blocks", () => Write(Leave(0) + " " + Leave(1) + " " + Leave(2) + " " + Leave(3)));
Case("handlers share the frame", () =>
{
    (int count, double real, string text) = (1, 0.5, "x");
    Span<int> buffer = stackalloc int[count + 3];
    for (int i = 0; i < 3; i++)
    {
        try { count *= 2; buffer[i] = count; Throw("a"); count = -1; }
        catch (Failure) when ((real += count) > 0) { text += count; }
        finally { count++; }
    }
    Write(count + " " + real + " " + text + " " + buffer[2]);
});
Case("generic catch", () => Write(Catches<Failure>() + " " + Catches<Exception>() + " " + Catches<FormatException>()));
Case("deep unwinding", () => Unwind(200));
Case("using and lock", () =>
{
    using Resource first = new("first"), second = new("second");
    lock (first)
        Throw("a");
});
Case("dispatch info", () => ExceptionDispatchInfo.Capture(new Failure("kept")).Throw());

int[] numbers = [1, 2];
(int[]? noArray, Resource? noObject, IDisposable? noInterface, Action? noAction) = (null, null, null, null);
int minusOne = numbers.Length - 3;
Case("index", () => numbers[2]++);
Case("negative index", () => numbers[minusOne]++);
Case("long index", () => numbers[(1L << 32) + minusOne + 1]++);
Case("string index", () => Write("ab"[numbers[1]]));
Case("negative length", () => Write(new int[minusOne].Length));
Case("null array", () => Write(noArray!.Length));
Case("null field", () => Write(noObject!.Name));
Case("null interface", () => noInterface!.Dispose());
Case("null delegate", () => noAction!());
Case("throw null", () => throw null!);
Case("division", () => Write(1 / (minusOne + 1)));
Case("overflow", () => Write(checked(int.MinValue + minusOne)));
Case("library", () => Write(new List<int>()[0]));
Case("missing key", () => Write(new Dictionary<string, int>()["k"]));
Case("parse", () => Write(int.Parse("12x")));
Case("no match", () => Write(minusOne switch { >= 0 => 1, _ => throw new ArgumentException("bad", nameof(minusOne)) }));
try { Environment.Exit(3); }
finally { WriteLine("not reached"); }

static void Case(string name, Action body)
{
    Write(name + ": ");
    try { body(); }
    catch (Exception error) { Write(error.GetType() + ": " + error.Message + " " + error.InnerException?.Message); }
    WriteLine();
}

static int Throw(string message) => throw new Failure(message);

static bool Say(string text, bool answer)
{
    Write(text + " ");
    return answer;
}

static bool Recovers()
{
    try { return Throw("inner") > 0; }
    catch (Failure) { return true; }
}

static int Leave(int way)
{
    int trail = 0;
    for (int i = 0; i < 2; i++)
    {
        try
        {
            try
            {
                if (way == 0) continue;
                if (way == 1) break;
                if (way == 2) return trail + 7;
                Throw("a");
            }
            catch (Failure) { goto end; }
            finally { trail = trail * 10 + 1; }
        }
        finally { trail = trail * 10 + 2; }
    }
    trail = -trail;
end:
    return trail;
}

static bool Catches<T>() where T : Exception
{
    try { return Throw("a") > 0; }
    catch (T) { return true; }
    catch { return false; }
}

static void Unwind(int depth)
{
    try { if (depth == 0) Throw("bottom"); else Unwind(depth - 1); }
    finally { if (depth % 100 == 0) Write(depth + " "); }
}

class Failure(string message) : Exception(message);

class Resource(string name) : IDisposable
{
    public readonly string Name = name;
    public void Dispose() => Write(Name + " disposed ");
}
