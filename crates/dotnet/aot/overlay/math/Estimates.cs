using System.Numerics;

namespace Stackmark;

/// <summary>What may differ between processors is exact here.</summary>
[Replaces("System.Double")]
static class DoubleEstimates
{
    public static T ConvertToIntegerNative<T>(double value) where T : IBinaryInteger<T> => T.CreateSaturating(value);
    public static double MultiplyAddEstimate(double x, double y, double z) => x * y + z;
}

[Replaces("System.Single")]
static class SingleEstimates
{
    public static T ConvertToIntegerNative<T>(float value) where T : IBinaryInteger<T> => T.CreateSaturating(value);
    public static float MultiplyAddEstimate(float x, float y, float z) => x * y + z;
}
