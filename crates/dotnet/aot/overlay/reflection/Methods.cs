using System;
using System.Globalization;
using System.Reflection;

namespace Stackmark;

/// <summary>
/// The method of a delegate. It is a row of the compiler's table, which has four words: the method's function, its type,
/// its name and its flags.
/// </summary>
sealed class DelegateMethod(uint row) : MethodInfo
{
    readonly uint row = row;

    public static MethodInfo Of(Delegate target)
    {
        Machine.Needs(Need.DelegateMethods);
        if (target is MulticastDelegate { _invocationList: object[] list } combined) target = (Delegate)list[combined._invocationCount - 1];
        for (uint row = Machine.DelegateMethods; Machine.At<uint>(row + 4) != 0; row += 16)
        {
            if (Machine.At<uint>(row) == (uint)target._methodPtr) return new DelegateMethod(row);
        }
        throw Undescribed();
    }

    public override Type DeclaringType => Class.AsType(Machine.At<uint>(row + 4));
    public override Type ReflectedType => DeclaringType;
    public override string Name => Utf8.Name(Machine.At<uint>(row + 8));
    public override MethodAttributes Attributes => Machine.At<MethodAttributes>(row + 12);

    public override bool Equals(object? other) => other is DelegateMethod that && row == that.row;
    public override int GetHashCode() => Name.GetHashCode();
    public override string ToString() => Name;

    public override Type ReturnType => throw Undescribed();
    public override bool IsGenericMethod => throw Undescribed();
    public override RuntimeMethodHandle MethodHandle => throw Undescribed();
    public override ICustomAttributeProvider ReturnTypeCustomAttributes => throw Undescribed();
    public override MethodInfo GetBaseDefinition() => throw Undescribed();
    public override ParameterInfo[] GetParameters() => throw Undescribed();
    public override MethodImplAttributes GetMethodImplementationFlags() => throw Undescribed();
    public override object[] GetCustomAttributes(bool inherits) => throw Undescribed();
    public override object[] GetCustomAttributes(Type wanted, bool inherits) => throw Undescribed();
    public override bool IsDefined(Type wanted, bool inherits) => throw Undescribed();
    public override object Invoke(object? target, BindingFlags flags, Binder? binder, object?[]? arguments, CultureInfo? culture) => throw Undescribed();

    static Exception Undescribed() => new PlatformNotSupportedException("Stackmark knows only the name, the type and the flags of a delegate's method.");
}

[Replaces("System.Delegate")]
static class DelegateMethods
{
    public static MethodInfo get_Method(Delegate self) => DelegateMethod.Of(self);
}
