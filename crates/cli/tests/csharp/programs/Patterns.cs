// The larger libraries: Regex and BigInteger.
using System.Numerics;
using System.Text.RegularExpressions;
using static System.Console;

foreach (Match match in Regex.Matches("ann@a.example, BOB@b.test; nobody", @"(?<user>\w+)@(\w+)\.(?:example|test)\b"))
    WriteLine(match.Index + " " + match.Groups["user"] + " " + match.Groups[1]);
WriteLine(Regex.Replace("2024-02-29", @"(\d+)-(\d+)-(\d+)", "$3/$2/$1"));
WriteLine(Regex.Replace("a bb ccc", @"(\w)\1+", match => match.Length.ToString()));
WriteLine(string.Join("|", Regex.Split("oneTwoÉtéFour", @"(?<!^)(?=\p{Lu})")));
WriteLine(new Regex("^h.*?O$", RegexOptions.IgnoreCase | RegexOptions.Compiled).IsMatch("Hello"));
WriteLine(Generated.Number().Match("x = -12.5;").Value);

BigInteger factorial = 1;
for (int n = 2; n <= 40; n++)
    factorial *= n;
WriteLine(factorial + " " + factorial.ToString("X") + " " + (double)factorial);
BigInteger prime = BigInteger.Pow(2, 127) - 1, parsed = BigInteger.Parse("-123456789012345678901234567890");
WriteLine(BigInteger.ModPow(3, prime - 2, prime) + " " + BigInteger.GreatestCommonDivisor(factorial, parsed));
WriteLine(BigInteger.DivRem(factorial, parsed) + " " + (parsed >> 70) + " " + (parsed & prime));

static partial class Generated
{
    [GeneratedRegex(@"-?\d+(\.\d+)?")]
    public static partial Regex Number();
}
