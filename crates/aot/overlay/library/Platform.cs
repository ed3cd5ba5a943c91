using System;
using System.Diagnostics;
using System.Diagnostics.Tracing;
using System.Globalization;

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

/// <summary>Called where a program asks for a culture by name. The compiler takes this class for unsupported.</summary>
static class NamedCultures
{
    public static void Find() => throw new PlatformNotSupportedException();
}

/// <summary>The invariant culture has all of its data, and never asks ICU.</summary>
[Replaces("System.Globalization.CultureData")]
static class InvariantCulture
{
    public static string get_ListSeparator(CultureData self) => self._sListSeparator!;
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

[Replaces("System.Diagnostics.DebugProvider")]
static class Assertions
{
    public static void Fail(DebugProvider self, string? message, string? detail) =>
        Environment.FailFast("Assertion failed.\n" + message + (string.IsNullOrEmpty(detail) ? "" : "\n" + detail));

    public static void WriteCore(string message) { }
}

/// <summary>A trace goes where <c>Debug</c>'s output does, and never to a log file.</summary>
[Replaces("System.Diagnostics.DefaultTraceListener")]
static class TraceListeners
{
    public static void Fail(object self, string? message, string? detail) => Assertions.Fail(null!, message, detail);
    public static void Write(object self, string? message, bool usesLogFile) { }
}

/// <summary>The runtime words the message of a file's exception that was given none.</summary>
[Replaces("System.IO.FileLoadException")]
static class FileMessages
{
    public static string FormatFileLoadExceptionMessage(string? file, int code) => "Could not load file or assembly '" + file + "'.";
}
