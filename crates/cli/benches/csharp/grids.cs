// Integers in arrays: a sieve, a product of matrices and an edit distance.
using System;

static class Program
{
    static int Primes(int limit)
    {
        var composite = new bool[limit];
        int count = 0;
        for (int n = 2; n < composite.Length; n++)
        {
            if (composite[n])
                continue;
            count++;
            for (int multiple = 2 * n; multiple < limit; multiple += n)
                composite[multiple] = true;
        }
        return count;
    }

    static int[][] Square(int[][] matrix)
    {
        var product = new int[matrix.Length][];
        for (int i = 0; i < matrix.Length; i++)
        {
            product[i] = new int[matrix.Length];
            for (int j = 0; j < matrix.Length; j++)
            {
                int sum = 0;
                for (int k = 0; k < matrix.Length; k++)
                    sum += matrix[i][k] * matrix[k][j];
                product[i][j] = sum % 1009;
            }
        }
        return product;
    }

    static int Distance(int[] a, int[] b)
    {
        var cost = new int[a.Length + 1, b.Length + 1];
        for (int i = 0; i <= a.Length; i++)
            for (int j = 0; j <= b.Length; j++)
                cost[i, j] = i == 0 || j == 0
                    ? i + j
                    : Math.Min(Math.Min(cost[i - 1, j], cost[i, j - 1]) + 1, cost[i - 1, j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1));
        return cost[a.Length, b.Length];
    }

    static void Main(string[] args)
    {
        var matrix = new int[100][];
        for (int i = 0; i < matrix.Length; i++)
        {
            matrix[i] = new int[matrix.Length];
            for (int j = 0; j < matrix.Length; j++)
                matrix[i][j] = (i * 31 + j * j) % 17;
        }
        long total = 0;
        for (int round = int.Parse(args[0]); round > 0; round--)
        {
            total += Primes(400_000 + round);
            matrix = Square(matrix);
            for (int row = 1; row < 40; row++)
                total += Distance(matrix[row - 1], matrix[row]);
        }
        Console.WriteLine(total);
    }
}
