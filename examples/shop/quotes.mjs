import { load } from "./build/Shop.mjs";

const api = await load({ imports: { bank: { rate: () => 0.8 } } });
console.log(api.Shop.Prices.Quote("tea", 3, "GBP"));
try {
  api.Shop.Prices.Quote("cocoa", 50, "GBP");
} catch (error) {
  console.log(String(error));
}
