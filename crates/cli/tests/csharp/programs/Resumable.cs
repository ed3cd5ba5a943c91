// Iterators, and async methods on one thread.
using static System.Console;

foreach (int number in Countdown(5))
{
    Write(number + " ");
    if (number == 3)
        break;
}
WriteLine(string.Join(",", Leaves(3)));

var gate = new TaskCompletionSource<int>();
Task<int> waiting = AddLater(gate.Task, 1), failing = FailLater(gate.Task);
WriteLine("waiting: " + waiting.IsCompleted);
gate.SetResult(41);
WriteLine(await waiting + " " + await Immediate(2));
try { await failing; }
catch (FormatException error) { WriteLine(error.Message + " " + failing.Status); }
finally { await Task.Yield(); }

WriteLine(string.Join(",", await Task.WhenAll(Square(2), Square(3), Task.FromResult(1))));
await foreach (string word in Words())
    Write(word + " ");
await using (new Closing())
    await Task.Delay(1);

using var cancellation = new CancellationTokenSource();
Task forever = Task.Delay(Timeout.Infinite, cancellation.Token);
cancellation.Cancel();
try { await forever; }
catch (OperationCanceledException) { WriteLine(forever.Status); }
return await Task.Run(() => 4);

static IEnumerable<int> Countdown(int from)
{
    try
    {
        while (from > 0)
            yield return from--;
    }
    finally { WriteLine("closed at " + from); }
}

static IEnumerable<string> Leaves(int depth)
{
    if (depth == 0)
    {
        yield return "";
        yield break;
    }
    foreach (string leaf in Leaves(depth - 1))
    {
        yield return leaf + "l";
        yield return leaf + "r";
    }
}

static async Task<int> AddLater(Task<int> first, int second) => second + await first;

static async Task<int> FailLater(Task<int> first) => throw new FormatException("failed with " + await first);

static async ValueTask<int> Immediate(int value) => await new ValueTask<int>(value) * 2;

static async Task<int> Square(int value)
{
    await Task.Yield();
    return value * value;
}

static async IAsyncEnumerable<string> Words()
{
    yield return "one";
    await Task.Yield();
    yield return "two" + await Square(4);
}

class Closing : IAsyncDisposable
{
    public async ValueTask DisposeAsync() => WriteLine("closed " + await Task.FromResult(true));
}
