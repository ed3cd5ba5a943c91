using System;

namespace Stackmark;

/// <summary>The functions that the runtime takes from the C library.</summary>
[Replaces("System.Math")]
static unsafe class MathFunctions
{
    public static double Sin(double x) => Circular.Sin(x);
    public static double Cos(double x) => Circular.Cos(x);
    public static double Tan(double x) => Circular.Tan(x);
    public static double Asin(double x) => Angle.Asin(x);
    public static double Acos(double x) => Angle.Acos(x);
    public static double Atan(double x) => Angle.Atan2(x, 1);
    public static double Sinh(double x) => Exponential.Sinh(x);
    public static double Cosh(double x) => Exponential.Cosh(x);
    public static double Tanh(double x) => Exponential.Tanh(x);
    public static double Asinh(double x) => Logarithm.Asinh(x);
    public static double Acosh(double x) => Logarithm.Acosh(x);
    public static double Atanh(double x) => Logarithm.Atanh(x);
    public static double Exp(double x) => Exponential.Exp(x);
    public static double ReciprocalEstimate(double x) => 1 / x;
    public static double ReciprocalSqrtEstimate(double x) => 1 / Math.Sqrt(x);
    public static double Cbrt(double x) => Exponential.Cbrt(x);
    public static double Log(double x) => Logarithm.Natural(x);
    public static double Log2(double x) => Logarithm.Times(x, Logarithm.OneOverLn2);
    public static double Log10(double x) => Logarithm.Times(x, Logarithm.OneOverLn10);
    public static double Atan2(double y, double x) => Angle.Atan2(y, x);
    public static double Pow(double x, double y) => Exponential.Pow(x, y);
    public static double FusedMultiplyAdd(double x, double y, double z) => Arithmetic.FusedMultiplyAdd(x, y, z);

    public static void SinCos(double x, double* sin, double* cos)
    {
        *sin = Sin(x);
        *cos = Cos(x);
    }

    public static double ModF(double x, double* whole)
    {
        *whole = Math.Truncate(x);
        return Math.CopySign(double.IsInfinity(x) ? 0 : x - *whole, x);
    }
}

/// <summary>The same for single precision, by rounding the double result.</summary>
[Replaces("System.MathF")]
static unsafe class SingleMathFunctions
{
    public static float Sin(float x) => (float)MathFunctions.Sin(x);
    public static float Cos(float x) => (float)MathFunctions.Cos(x);
    public static float Tan(float x) => (float)MathFunctions.Tan(x);
    public static float Asin(float x) => (float)MathFunctions.Asin(x);
    public static float Acos(float x) => (float)MathFunctions.Acos(x);
    public static float Atan(float x) => (float)MathFunctions.Atan(x);
    public static float Sinh(float x) => (float)MathFunctions.Sinh(x);
    public static float Cosh(float x) => (float)MathFunctions.Cosh(x);
    public static float Tanh(float x) => (float)MathFunctions.Tanh(x);
    public static float Asinh(float x) => (float)MathFunctions.Asinh(x);
    public static float Acosh(float x) => (float)MathFunctions.Acosh(x);
    public static float Atanh(float x) => (float)MathFunctions.Atanh(x);
    public static float Exp(float x) => (float)MathFunctions.Exp(x);
    public static float ReciprocalEstimate(float x) => 1 / x;
    public static float ReciprocalSqrtEstimate(float x) => 1 / MathF.Sqrt(x);
    public static float Cbrt(float x) => (float)MathFunctions.Cbrt(x);
    public static float Log(float x) => (float)MathFunctions.Log(x);
    public static float Log2(float x) => (float)MathFunctions.Log2(x);
    public static float Log10(float x) => (float)MathFunctions.Log10(x);
    public static float Atan2(float y, float x) => (float)MathFunctions.Atan2(y, x);
    public static float Pow(float x, float y) => (float)MathFunctions.Pow(x, y);
    public static float FusedMultiplyAdd(float x, float y, float z) => Arithmetic.FusedMultiplyAdd(x, y, z);

    public static void SinCos(float x, float* sin, float* cos)
    {
        *sin = Sin(x);
        *cos = Cos(x);
    }

    public static float ModF(float x, float* whole)
    {
        double wide;
        float fraction = (float)MathFunctions.ModF(x, &wide);
        *whole = (float)wide;
        return fraction;
    }
}
