using System;
using System.Linq;
using System.Runtime.InteropServices.JavaScript;
using Sprache;

public static partial class Api
{
    static readonly Parser<decimal> number = Parse.DecimalInvariant.Select(decimal.Parse).Token().Named("number");
    static readonly Parser<decimal> factor = Parse.Ref(() => sum).Contained(Sign("("), Sign(")")).XOr(number);
    static readonly Parser<decimal> product = Parse.XChainOperator(Sign("*/"), factor, Apply);
    static readonly Parser<decimal> sum = Parse.XChainOperator(Sign("+-"), product, Apply);

    static Parser<char> Sign(string signs) => Parse.Chars(signs).Token();
    static decimal Apply(char sign, decimal a, decimal b) => sign switch { '+' => a + b, '-' => a - b, '*' => a * b, _ => a / b };

    [JSExport] public static string First(string text) => sum.End().Parse(text).ToString();
    [JSExport] public static string Second(string text) => sum.TryParse(text).ToString();

    [JSExport]
    public static string Third(string text) =>
        string.Join("|", Parse.Regex(@"\d+(\.\d+)?|\p{L}+|\S").Commented().Many().Parse(text).Select(word => word.Value));
}
