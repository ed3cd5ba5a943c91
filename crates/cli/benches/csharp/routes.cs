// Collections: shortest paths with a dictionary, lists, a set and a priority queue, then a sort.
using System;
using System.Collections.Generic;

readonly record struct Road(int To, int Length);

static class Program
{
    static List<int> Distances(Dictionary<int, List<Road>> roads, int start)
    {
        var distances = new List<int>();
        var reached = new HashSet<int>();
        var queue = new PriorityQueue<int, int>();
        queue.Enqueue(start, 0);
        while (queue.TryDequeue(out int town, out int distance))
        {
            if (!reached.Add(town))
                continue;
            distances.Add(distance ^ town);
            foreach (Road road in roads[town])
                if (!reached.Contains(road.To))
                    queue.Enqueue(road.To, distance + road.Length);
        }
        return distances;
    }

    static void Main(string[] args)
    {
        const int Towns = 10_000;
        var roads = new Dictionary<int, List<Road>>();
        uint state = 7;
        for (int town = 0; town < Towns; town++)
        {
            roads[town] = new List<Road>();
            for (int i = 0; i < 6; i++)
            {
                state = state * 1664525 + 1013904223;
                roads[town].Add(new Road((int)(state >> 8) % Towns, (int)(state >> 24) + 1));
            }
        }
        long total = 0;
        for (int round = int.Parse(args[0]); round > 0; round--)
        {
            List<int> distances = Distances(roads, round);
            distances.Sort();
            total += distances[distances.Count / 2];
        }
        Console.WriteLine(total);
    }
}
