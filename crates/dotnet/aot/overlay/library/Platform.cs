namespace Stackmark;

/// <summary>Clocks and random bytes.</summary>
[Replaces("Interop+Sys")]
static unsafe class SystemCalls
{
    public static long GetTimestamp() => Scheduler.Now;
    public static long GetLowResolutionTimestamp() => Scheduler.Now / 1_000_000;
    public static long GetSystemTimeAsTicks() => (Wasi.Time(isMonotonic: false) + Scheduler.Skipped) / 100;
    public static void GetNonCryptographicallySecureRandomBytes(byte* buffer, int length) => Wasi.Check(Wasi.random_get((uint)buffer, length));
    public static int GetCryptographicallySecureRandomBytes(byte* buffer, int length) => Wasi.random_get((uint)buffer, length);
}

/// <summary>Secure random bytes come from the host too, not from OpenSSL.</summary>
[Replaces("System.Security.Cryptography.RandomNumberGeneratorImplementation")]
static unsafe class SecureRandom
{
    public static void GetBytes(byte* buffer, int length) => Wasi.Check(Wasi.random_get((uint)buffer, length));
}

[Replaces("System.Runtime.InteropServices.Marshal")]
static class LastError
{
    static int code;

    public static int GetLastPInvokeError() => code;
    public static void SetLastPInvokeError(int error) => code = error;
    public static int GetLastSystemError() => code;
    public static void SetLastSystemError(int error) => code = error;
}

[Replaces("System.Runtime.CompilerServices.RuntimeFeature")]
static class Features
{
    public static bool IsDynamicCodeSupported => false;
    public static bool IsDynamicCodeCompiled => false;
}
