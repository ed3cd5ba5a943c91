using System;
using System.Runtime.CompilerServices;

namespace Stackmark;

/// <summary>Runs static constructors.</summary>
static unsafe class Statics
{
    /// <summary>
    /// <paramref name="state"/> is where a flag says that the constructor has started, and at 8 from there is the
    /// exception that it failed with. After a failure the flag is clear, so that each use throws again.
    /// </summary>
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void Initialize(uint state, delegate*<void> constructor, Type type)
    {
        ref Exception? failure = ref Machine.At<Exception?>(state + 8);
        if (failure == null)
        {
            Machine.At<int>(state) = 1;
            try
            {
                constructor();
                return;
            }
            catch (Exception cause)
            {
                Machine.At<int>(state) = 0;
                failure = new TypeInitializationException(TypeNames.OfInitializer(Machine.Address(type)), cause);
            }
        }
        throw failure;
    }
}
