// Counts the vowels of each argument. It runs by itself, or as the project beside it.
foreach (string word in args)
{
    Console.WriteLine(word + ": " + Vowels(word));
}

static int Vowels(string word)
{
    int count = 0;
    foreach (char letter in word)
    {
        if (letter is 'a' or 'e' or 'i' or 'o' or 'u')
        {
            count++;
        }
    }
    return count;
}
