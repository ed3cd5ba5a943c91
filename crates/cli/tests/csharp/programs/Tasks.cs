// What is written for many threads gives the same results on one.
using System.Collections.Concurrent;
using System.Threading.Channels;
using static System.Console;

var channel = Channel.CreateBounded<int>(1);
Task producer = Task.Run(async () =>
{
    for (int number = 0; number < 4; number++)
        await channel.Writer.WriteAsync(number);
    channel.Writer.Complete();
});
await foreach (int number in channel.Reader.ReadAllAsync())
    Write(number + " ");
await producer;

var gate = new SemaphoreSlim(0);
_ = Task.Delay(5).ContinueWith(_ => gate.Release());
await gate.WaitAsync();
var flowing = new AsyncLocal<int> { Value = 3 };
WriteLine(await Task.Run(() => flowing.Value) + " " + await Task.Factory.StartNew(() => 4, TaskCreationOptions.LongRunning));

using var soon = new CancellationTokenSource(10);
try { await Task.Delay(60_000, soon.Token); }
catch (OperationCanceledException error) { WriteLine(error.GetType()); }
try { Task.WaitAll(Task.Run(() => throw new FormatException("in a task"))); }
catch (AggregateException error) { WriteLine(error.Message); }

using var fired = new ManualResetEvent(false);
using (new Timer(_ => fired.Set(), null, 5, Timeout.Infinite))
    WriteLine(fired.WaitOne());

var seen = new ConcurrentDictionary<int, int>();
Parallel.For(0, 20, number => seen.AddOrUpdate(number % 3, 1, (_, count) => count + 1));
WriteLine(seen[0] + " " + seen[2]);

var guard = new Lock();
int first = 0, second = 0;
await Task.WhenAll(Enumerable.Range(0, 4).Select(_ => Task.Run(() =>
{
    lock (guard)
        first = Slowly(first) + 1;
    lock (seen)
        second = Slowly(second) + 1;
})));
WriteLine(first + " " + second);
AppDomain.CurrentDomain.ProcessExit += (_, _) => WriteLine("leaving with " + Environment.ExitCode);
return 3;

static int Slowly(int value)
{
    Thread.Sleep(2);
    return value;
}
