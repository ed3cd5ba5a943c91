// Totals some orders in euros. One of them is in a currency whose code is written in lower case.
var rates = new Dictionary<string, decimal> { ["EUR"] = 1m, ["USD"] = 0.92m, ["GBP"] = 1.17m };
Order[] orders = [new("north", 120m, "EUR"), new("south", 80m, "USD"), new("north", 45.5m, "gbp")];

// The query is lazy: nothing is converted here.
IEnumerable<decimal> amounts = orders.Select(order => order.InEuros(rates));
Console.WriteLine($"{orders.Length} orders");

decimal total = 0;
foreach (decimal amount in amounts)
{
    total += amount;
    Console.WriteLine($"{amount,8:F2} {total,8:F2}");
}

record Order(string Customer, decimal Amount, string Currency)
{
    public decimal InEuros(Dictionary<string, decimal> rates)
    {
        decimal rate = rates[Currency];
        return Math.Round(Amount * rate, 2);
    }
}
