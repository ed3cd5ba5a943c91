using System.Runtime.InteropServices.JavaScript;
using Markdig;

public static partial class Api
{
    static readonly MarkdownPipeline advanced = new MarkdownPipelineBuilder().UseAdvancedExtensions().Build();

    [JSExport] public static string First(string text) => Markdown.ToHtml(text);
    [JSExport] public static string Second(string text) => Markdown.ToHtml(text, advanced);
    [JSExport] public static string Third(string text) => Markdown.ToPlainText(text);
}
