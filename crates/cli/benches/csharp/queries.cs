// Interfaces, delegates and iterators: LINQ over records, and a tree of expressions with virtual calls.
using System;
using System.Collections.Generic;
using System.Linq;

sealed record Order(int Customer, int Amount, bool Paid);

abstract class Term
{
    public abstract long Of(long x);
}

sealed class Variable : Term
{
    public override long Of(long x) => x;
}

sealed class Number(long value) : Term
{
    public override long Of(long x) => value;
}

sealed class Sum(Term a, Term b) : Term
{
    public override long Of(long x) => a.Of(x) + b.Of(x);
}

sealed class Product(Term a, Term b) : Term
{
    public override long Of(long x) => a.Of(x) * b.Of(x) & 0xffff;
}

static class Program
{
    static IEnumerable<Order> Orders(uint state, int count)
    {
        for (int i = 0; i < count; i++)
        {
            state = state * 1664525 + 1013904223;
            yield return new Order((int)(state >> 22), (int)(state >> 8) % 500, i % 5 != 0);
        }
    }

    static void Main(string[] args)
    {
        Term price = new Number(3);
        for (int degree = 0; degree < 4; degree++)
            price = new Sum(new Product(price, new Variable()), new Number(degree));
        long total = 0;
        for (int round = int.Parse(args[0]); round > 0; round--)
        {
            List<Order> orders = Orders((uint)round, 50_000).ToList();
            total += orders
                .Where(order => order.Paid)
                .GroupBy(order => order.Customer)
                .Select(group => (group.Key, Total: group.Sum(order => price.Of(order.Amount))))
                .OrderByDescending(customer => customer.Total)
                .Take(10)
                .Sum(customer => customer.Key + customer.Total);
        }
        Console.WriteLine(total);
    }
}
