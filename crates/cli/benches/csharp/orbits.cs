// Floating point over objects: bodies that attract each other.
using System;

sealed class Body
{
    public double X, Y, Z, Vx, Vy, Vz, Mass;
}

static class Program
{
    static void Advance(Body[] bodies, double step)
    {
        for (int i = 0; i < bodies.Length; i++)
        {
            Body a = bodies[i];
            for (int j = i + 1; j < bodies.Length; j++)
            {
                Body b = bodies[j];
                double dx = a.X - b.X, dy = a.Y - b.Y, dz = a.Z - b.Z;
                double square = dx * dx + dy * dy + dz * dz + 0.01;
                double pull = step / (square * Math.Sqrt(square));
                a.Vx -= dx * b.Mass * pull;
                a.Vy -= dy * b.Mass * pull;
                a.Vz -= dz * b.Mass * pull;
                b.Vx += dx * a.Mass * pull;
                b.Vy += dy * a.Mass * pull;
                b.Vz += dz * a.Mass * pull;
            }
        }
        foreach (Body body in bodies)
        {
            body.X += step * body.Vx;
            body.Y += step * body.Vy;
            body.Z += step * body.Vz;
        }
    }

    static void Main(string[] args)
    {
        var bodies = new Body[12];
        for (int i = 0; i < bodies.Length; i++)
            bodies[i] = new Body { X = i, Y = i * i % 7, Z = i % 3, Vy = 0.1 * (i % 4), Mass = 1 + i % 5 };
        for (int round = int.Parse(args[0]) * 10_000; round > 0; round--)
            Advance(bodies, 0.0001);
        Console.WriteLine(bodies[0].X);
    }
}
