/** What each export of `Api` returns or throws for each input. */
export function answers({ Api }, inputs) {
  let all = "";
  for (const input of inputs.split("\0")) {
    for (const call of [Api.First, Api.Second, Api.Third]) {
      try {
        all += `${call(input)}\0`;
      } catch (error) {
        all += `${error}\0`;
      }
    }
  }
  return all;
}
