using System;
using System.Diagnostics.Tracing;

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

[Replaces("System.Runtime.InteropServices.Marshal")]
static class LastError
{
    static int code;

    public static int GetLastPInvokeError() => code;
    public static void SetLastPInvokeError(int error) => code = error;
    public static int GetLastSystemError() => code;
    public static void SetLastSystemError(int error) => code = error;
}

/// <summary>Local time is UTC, and there are no other zones.</summary>
[Replaces("System.TimeZoneInfo")]
static class Zones
{
    public static TimeZoneInfo GetLocalTimeZone(TimeZoneInfo.CachedData cache) => TimeZoneInfo.Utc;
    public static string GetUtcStandardDisplayName() => "Coordinated Universal Time";

    public static TimeSpan GetDateTimeNowUtcOffsetFromUtc(DateTime time, out bool isAmbiguous)
    {
        isAmbiguous = false;
        return TimeSpan.Zero;
    }
}

[Replaces("System.Globalization.GlobalizationMode")]
static class Cultures
{
    public static bool Invariant => true;
    public static bool InvariantNoLoad => true;
    public static bool PredefinedCulturesOnly => true;
}

/// <summary>The compiler looks up each message whose key is a constant.</summary>
[Replaces("System.SR")]
static class Messages
{
    public static bool UsingResourceKeys() => false;
    public static string GetResourceString(string key) => key;
}

[Replaces("System.Runtime.CompilerServices.RuntimeFeature")]
static class Features
{
    public static bool IsDynamicCodeSupported => false;
    public static bool IsDynamicCodeCompiled => false;
}

[Replaces("System.Diagnostics.Tracing.EventSource")]
static class Tracing
{
    public static bool IsSupported => false;
    public static bool IsEnabled(EventSource self) => false;
    public static bool IsEnabled(EventSource self, EventLevel level, EventKeywords keywords) => false;
    public static bool IsEnabled(EventSource self, EventLevel level, EventKeywords keywords, EventChannel channel) => false;
}

/// <summary>A program runs the same whether or not it is being debugged.</summary>
[Replaces("System.Diagnostics.Debugger")]
static class Debuggers
{
    public static bool IsAttached => false;
    public static bool IsSupported => false;
    public static bool IsLogging() => false;
    public static void Break() { }
    public static void Log(int level, string? category, string? message) { }
    public static void NotifyOfCrossThreadDependency() { }
}
