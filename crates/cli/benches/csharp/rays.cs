// Small structs and small methods: rays that bounce between spheres.
using System;

readonly struct Vector(double x, double y, double z)
{
    public readonly double X = x, Y = y, Z = z;

    public static Vector operator +(Vector a, Vector b) => new(a.X + b.X, a.Y + b.Y, a.Z + b.Z);
    public static Vector operator -(Vector a, Vector b) => new(a.X - b.X, a.Y - b.Y, a.Z - b.Z);
    public static Vector operator *(Vector a, double scale) => new(a.X * scale, a.Y * scale, a.Z * scale);
    public double Dot(Vector other) => X * other.X + Y * other.Y + Z * other.Z;
    public Vector Unit() => this * (1 / Math.Sqrt(Dot(this)));
}

sealed class Sphere(Vector centre, double radius)
{
    public Vector Centre => centre;

    public double Hit(Vector from, Vector direction)
    {
        Vector offset = centre - from;
        double along = offset.Dot(direction);
        double rest = radius * radius - offset.Dot(offset) + along * along;
        return rest < 0 ? -1 : along - Math.Sqrt(rest);
    }
}

static class Program
{
    static double Trace(Sphere[] spheres, Vector from, Vector direction, int bounces)
    {
        Sphere? nearest = null;
        double distance = double.MaxValue;
        foreach (Sphere sphere in spheres)
        {
            double hit = sphere.Hit(from, direction);
            if (hit > 1e-6 && hit < distance)
                (nearest, distance) = (sphere, hit);
        }
        if (nearest == null || bounces == 0)
            return Math.Abs(direction.Y);
        Vector point = from + direction * distance;
        Vector normal = (point - nearest.Centre).Unit();
        return 0.8 * Trace(spheres, point, direction - normal * (2 * direction.Dot(normal)), bounces - 1);
    }

    static void Main(string[] args)
    {
        var spheres = new Sphere[16];
        for (int i = 0; i < spheres.Length; i++)
            spheres[i] = new Sphere(new Vector(i % 4 * 2 - 3, i / 4 * 2 - 3, 8 + i % 3), 0.9);
        double light = 0;
        for (int round = int.Parse(args[0]); round > 0; round--)
            for (int y = -100; y < 100; y++)
                for (int x = -100; x < 100; x++)
                    light += Trace(spheres, new Vector(0, 0, round * 0.01), new Vector(x, y, 200).Unit(), 4);
        Console.WriteLine(light);
    }
}
