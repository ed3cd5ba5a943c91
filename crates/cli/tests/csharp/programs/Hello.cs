// The console, arguments and the exit code.
Console.WriteLine("Hello, wörld: 你好 😀");
Console.Write(args.Length);
Console.Write(' ');
Console.WriteLine(string.Join("|", args));
while (Console.ReadLine() is string line)
    Console.WriteLine("read " + line.Length + " " + line);
Console.Error.WriteLine("to standard error");
return 7;
