using System.Runtime.InteropServices.JavaScript;

public static partial class Work
{
    [JSImport("ask", "host")] private static partial int Ask(int question);

    [JSExport]
    public static int Numbers(int rounds, int state)
    {
        for (int round = 0; round < rounds; round++) state = (state ^ state >>> 7) * 1664525 + round;
        return state;
    }

    [JSExport] public static string Text(int rounds, string text) => Numbers(rounds, text.Length) == 0 ? "" : text;
    [JSExport] public static int Bytes(int rounds, byte[] bytes) => Numbers(rounds, bytes.Length);
    [JSExport] public static byte[] Echo(int rounds, byte[] bytes) => Numbers(rounds, bytes.Length) == 0 ? [] : bytes;
    [JSExport] public static int Imports(int rounds, int state) => Numbers(rounds, Ask(Ask(Ask(state))));
}
