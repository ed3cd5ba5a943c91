// The class library: collections, LINQ, text, formatting and parsing, Math and decimal.
using System.Text;
using static System.Console;

WriteLine("-- collections");
string[] words = "the quick brown fox jumps over the lazy dog and the cat".Split(' ');
var counts = new Dictionary<string, int>(StringComparer.OrdinalIgnoreCase) { ["THE"] = 10 };
foreach (string word in words)
    counts[word] = counts.GetValueOrDefault(word) + 1;
counts.Remove("fox");
Show(counts);
Show(new SortedDictionary<(int, string), Point> { [(2, "a")] = new(1, 2), [(1, "b")] = new(3, 4) });
var set = new HashSet<Point>(words.Select(word => new Point(word.Length, word[0] % 2)));
set.ExceptWith([new Point(3, 0)]);
Show(set);
List<int> numbers = [.. Enumerable.Range(1, 20).Select(n => n * 37 % 23)];
numbers.RemoveAll(n => n % 5 == 0);
numbers.Sort();
Show(numbers.Append(numbers.BinarySearch(14)));
var queue = new PriorityQueue<string, double>(words.Select(word => (word, 1.0 / word[1])));
Show([queue.Dequeue(), new Stack<string>(words).Pop(), new Queue<string>(words).Peek()]);
Show(new LinkedList<char>(new SortedSet<char>("mississippi")));

WriteLine("-- LINQ");
Show(from word in words group word by word.Length into same orderby same.Key descending
     select $"{same.Key}:{same.Count()}");
Show(words.Distinct().OrderBy(word => word.Length).ThenByDescending(word => word).Skip(1).Take(5));
Show(words.Join(numbers, word => word.Length, n => n, (word, n) => word[..1] + n).Zip(numbers).Reverse());
Show(numbers.Chunk(6).Select(chunk => chunk.Aggregate(1L, (product, n) => product * n)));
Show<object>([numbers.Sum(), numbers.Max(), numbers.Average(), words.MinBy(word => word[^1])!, words.Contains("")]);
Show(words.SelectMany(word => word).ToLookup(char.IsAsciiHexDigit)[true].ToArray());
Show(new object[] { 1, "a", 2.5, 3 }.OfType<int>());

WriteLine("-- text");
var builder = new StringBuilder("start").Append(1.5).Append('-', 3).AppendFormat("{0,5}|{1:X4}", "r", 255);
WriteLine(builder.Insert(0, true).Replace("-", "+=").Remove(1, 2));
Show([" pad ".Trim().PadLeft(5, '.'), "Straße é".ToUpper(), "a,b,,c".Replace(",", ";"), string.Concat(words[..2])]);
Show(["hello".IndexOf("ll"), "hello".LastIndexOf('l'), string.CompareOrdinal("a", "B"), "😀".EnumerateRunes().Count()]);
WriteLine(Convert.ToBase64String(Encoding.UTF8.GetBytes("añ😀")) + Encoding.UTF8.GetString([0xC3, 0xA9, 0xFF]));

WriteLine("-- formatting and parsing");
WriteLine($"{1234567:N0} {-42,6} {255:x} {5:D3} {0.256:P1} {1234.5678:F2} {1e21} {1e-7} {0.1 + 0.2}");
WriteLine($"{1f / 3} {12.5:E2} {new Guid(1, 2, 3, new byte[8])}");
WriteLine($"{long.MinValue} {ulong.MaxValue} {double.MaxValue} {double.NaN} {-0.0} {1234.5:#,##0.00} {(Half)0.1}");
Show<object>([int.Parse(" -12 "), double.Parse("6.02e23"), Convert.ToInt32("ff", 16), byte.TryParse("256", out _)]);
var date = new DateTime(2024, 2, 28, 13, 5, 0).AddDays(2);
WriteLine($"{date:yyyy-MM-dd HH:mm} {date.DayOfWeek} {date - DateTime.Parse("2023-12-31")}");

WriteLine("-- Math and decimal");
Show([Math.Sin(1), Math.Cos(1e22), Math.Tan(0.5), Math.Atan2(1, -2), Math.Exp(1), Math.Log(10), Math.Pow(2, 0.5)]);
Show([Math.Round(2.675, 2), Math.Round(2.5, MidpointRounding.AwayFromZero), Math.Log10(1000), MathF.Sin(1)]);
Show([Math.FusedMultiplyAdd(0.1, 10, -1), Math.SinCos(2).Cos, Math.IEEERemainder(7, 4), Math.Clamp(9.0, 1, 3)]);
decimal price = decimal.Parse("19.990");
Show([price * 3, price / 7, Math.Round(price, 1), price % 0.3m, (decimal)0.1, decimal.MaxValue - 1, (int)price]);
var random = new Random(7);
Show<object>([random.Next(100), random.NextDouble(), new Lazy<int>(() => 3).Value]);

static void Show<T>(IEnumerable<T> items) => WriteLine(string.Join(" ", items));

record struct Point(int X, int Y);
