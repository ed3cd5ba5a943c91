// Allocation: an immutable search tree, of which each insertion copies a path, and short-lived complete trees.
using System;

sealed class Tree(int key, Tree? left, Tree? right)
{
    public readonly int Key = key;
    public readonly Tree? Left = left, Right = right;

    public static Tree Insert(Tree? tree, int key)
    {
        if (tree == null)
            return new Tree(key, null, null);
        return key < tree.Key
            ? new Tree(tree.Key, Insert(tree.Left, key), tree.Right)
            : new Tree(tree.Key, tree.Left, Insert(tree.Right, key));
    }

    public static Tree? Complete(int depth) => depth == 0 ? null : new Tree(depth, Complete(depth - 1), Complete(depth - 1));

    public static long Sum(Tree? tree) => tree == null ? 0 : tree.Key + Sum(tree.Left) + Sum(tree.Right);
}

static class Program
{
    static void Main(string[] args)
    {
        long total = 0;
        uint state = 1;
        for (int round = int.Parse(args[0]); round > 0; round--)
        {
            Tree? tree = null;
            for (int i = 0; i < 10_000; i++)
            {
                state = state * 1664525 + 1013904223;
                tree = Tree.Insert(tree, (int)(state >> 12));
            }
            total += Tree.Sum(tree) + Tree.Sum(Tree.Complete(16));
        }
        Console.WriteLine(total);
    }
}
