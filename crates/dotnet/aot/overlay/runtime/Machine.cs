using System;

namespace Stackmark;

/// <summary>Marks a class whose methods are compiled in place of those of a type of the class library.</summary>
[AttributeUsage(AttributeTargets.Class)]
sealed class ReplacesAttribute : Attribute
{
    public ReplacesAttribute(string fullName) { }
}

/// <summary>Marks the slow path of something that is inlined. A caller prepares for such a call only when it makes it.</summary>
[AttributeUsage(AttributeTargets.Method)]
sealed class RareAttribute : Attribute;

/// <summary>What code may ask of types that it knows only at run time. The compiler's <c>Need</c> is the same.</summary>
enum Need { Definitions, ElementBoxes, EnumBoxes, EnumArrays, Interfaces, Finalizers, AllAttributes, DelegateMethods }

#pragma warning disable CS0626 // The compiler expands each of these where it is called.

/// <summary>What C# cannot say. An address is 32 bits, and the collector does not see it.</summary>
static class Machine
{
    public static extern ref T At<T>(uint address);
    public static extern uint Address(object? target);
    public static extern object Object(uint address);
    public static extern uint ClassOf(object target);

    /// <summary>The frame of the method that asks.</summary>
    public static extern uint StackPointer { get; }

    /// <summary>Where the linker's <see cref="Stackmark.Directory"/> is.</summary>
    public static extern uint Directory { get; }

    /// <summary>Where the addresses of the references in static fields are listed, ending in 0.</summary>
    public static extern uint Roots { get; }

    /// <summary>Where the addresses of the string literals are listed, ending in 0.</summary>
    public static extern uint Literals { get; }

    // Where the tables are that the folder `reflection` reads. A module has only those that its code asks for.
    public static extern uint Attributes { get; }
    public static extern uint DelegateMethods { get; }
    public static extern uint DeclaringTypes { get; }
    public static extern uint FrameNames { get; }
    public static extern uint ResourceFiles { get; }
    public static extern uint ResourceStrings { get; }

    /// <summary>The size of memory, in units of 64 KiB.</summary>
    public static extern uint Pages { get; }
    public static extern int Grow(uint pages);
    public static extern void Copy(uint to, uint from, uint length);
    public static extern void Fill(uint to, byte value, uint length);

    public static extern bool CallFilter(uint filter, uint frame, object exception);

    /// <summary>Starts the second pass of an exception.</summary>
    public static extern void Raise();
    public static extern void Trap();

    /// <summary>The function that invokes each part of a combined delegate of this one's type.</summary>
    public static extern uint Multicast(Delegate like);
    public static extern void Needs(Need need);

    /// <summary>An object on which no constructor has run.</summary>
    public static extern T Allocate<T>() where T : class;

    /// <summary>Whether <c>new T()</c> can be done. The answer is a constant, so the other branch is not compiled.</summary>
    public static extern bool CanConstruct<T>();

    /// <summary><c>new T()</c>.</summary>
    public static extern T Construct<T>();

    /// <summary>Passes a number through the generic <c>Structs</c> method of this name, once for each field.</summary>
    public static extern int FoldFields<T>(string helper, int number, ref T one, ref T other);

    /// <summary>Runs the program, and gives its exit code.</summary>
    public static extern int RunMain();

    /// <summary>The names and values of the program's <c>.runtimeconfig.json</c>, each ending in a 0.</summary>
    public static extern string Settings { get; }

    /// <summary>Whether every allocation is to collect first.</summary>
    public static extern bool CollectsAlways { get; }
}
