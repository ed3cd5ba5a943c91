// Source-generated System.Text.Json.
using System.Text.Json;
using System.Text.Json.Serialization;

var order = new Order { Id = 1, Items = [new Item("ä<", 2)], Rights = Rights.Read | Rights.Write, Pay = new Card("4") };
order.Prices["eur"] = 1.50m;
string text = JsonSerializer.Serialize(order, Shop.Default.Order);
Console.WriteLine(text);
Order back = JsonSerializer.Deserialize(text, Shop.Default.Order)!;
Console.WriteLine($"{back.Items[0]} {back.Rights} {back.Pay} {back.Prices["eur"]}");
var options = new JsonSerializerOptions { TypeInfoResolver = Shop.Default, WriteIndented = true };
Console.WriteLine(JsonSerializer.Serialize(back.Items, options));
foreach (string bad in new[] { "{}", """{"id":"x"}""", """{"id":1,"rights":"none of them"}""" })
{
    try { JsonSerializer.Deserialize(bad, Shop.Default.Order); } catch (JsonException e) { Console.WriteLine(e.Message); }
}

record Item(string Name, [property: JsonPropertyName("n")] int Count);

[Flags, JsonConverter(typeof(JsonStringEnumConverter<Rights>))]
enum Rights { [JsonStringEnumMemberName("may-read")] Read = 1, Write = 2 }

[JsonPolymorphic(TypeDiscriminatorPropertyName = "kind"), JsonDerivedType(typeof(Card), "card"), JsonDerivedType(typeof(Cash), 2)]
abstract record Pay;
record Card(string Number) : Pay;
record Cash : Pay;

class Order
{
    public required int Id { get; init; }
    public List<Item> Items { get; set; } = [];
    public Dictionary<string, decimal> Prices { get; set; } = [];
    public Rights Rights { get; set; }
    public Pay? Pay { get; set; }
}

[JsonSourceGenerationOptions(PropertyNamingPolicy = JsonKnownNamingPolicy.CamelCase), JsonSerializable(typeof(Order))]
partial class Shop : JsonSerializerContext;
