using System;
using System.Reflection;

namespace Stackmark;

/// <summary>An exception holds the number of its full stack trace, which the host keeps, and perhaps a <see cref="Thrown"/>.</summary>
[Replaces("System.Exception")]
static class Traces
{
    public static string? get_StackTrace(Exception self) =>
        self._stackTrace == null ? self._remoteStackTraceString : self._remoteStackTraceString + self._stackTrace.ToString();

    /// <summary>The same text as the class library's, without the formatting that would then be in every module.</summary>
    public static string get_Message(Exception self) =>
        self._message ?? "Exception of type '" + TypeNames.Of(Machine.ClassOf(self)) + "' was thrown.";

    public static string? get_Source(Exception self) => self._source;
    public static MethodBase? get_TargetSite(Exception self) => null;
    public static bool IsImmutableAgileException(Exception exception) => false;
    public static Exception.DispatchState CaptureDispatchState(Exception self) => new(self._stackTrace, null, Of(self), null);
    public static void SetCurrentStackTrace(Exception self) { }
    public static ref nuint Of(Exception exception) => ref exception._ipForWatsonBuckets;

    public static void RestoreDispatchState(Exception self, in Exception.DispatchState state)
    {
        (Of(self), self._stackTrace) = (state.IpForWatsonBuckets, state.StackTrace);
        Exceptions.Resumes = true;
    }

    public static string GetMessageFromNativeResources(Exception.ExceptionMessageKind kind) => kind switch
    {
        Exception.ExceptionMessageKind.OutOfMemory => "Insufficient memory to continue the execution of the program.",
        Exception.ExceptionMessageKind.ThreadAbort => "Thread was being aborted.",
        _ => "Thread was interrupted from a waiting state.",
    };
}
