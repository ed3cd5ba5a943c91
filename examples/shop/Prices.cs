using System.Runtime.InteropServices.JavaScript;
using System.Runtime.Versioning;

[assembly: SupportedOSPlatform("browser")]

namespace Shop;

public static partial class Prices
{
    static readonly Dictionary<string, int> cents = new() { ["tea"] = 450, ["coffee"] = 720, ["cocoa"] = 610 };

    /// <summary>Percent off, for each full dozen.</summary>
    static readonly int[] discounts = [0, 5, 8, 10];

    [JSImport("rate", "bank")]
    private static partial double Rate(string currency);

    [JSExport]
    public static string Quote(string item, int count, string currency)
    {
        int price = cents[item] * count;
        price -= price * Discount(count) / 100;
        double converted = price * Rate(currency) / 100;
        return $"{converted:F2} {currency}";
    }

    static int Discount(int count)
    {
        int dozens = count / 12;
        return discounts[dozens];
    }
}
