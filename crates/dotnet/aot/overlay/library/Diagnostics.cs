using System;
using System.Diagnostics;
using System.Diagnostics.Tracing;

namespace Stackmark;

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
