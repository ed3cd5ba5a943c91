import { download, load } from "./build/Shop.mjs";

/** @type {Record<string, number>} */
const rates = { EUR: 1, GBP: 0.85 };
const api = await load({ imports: { bank: { rate: (currency) => rates[currency] } }, record: true });

const [form, output] = [document.querySelector("form"), document.querySelector("output")];
const save = document.querySelector("#download");

form.addEventListener("submit", (event) => {
  event.preventDefault();
  const { item, count, currency } = Object.fromEntries(new FormData(form));
  try {
    output.value = api.Shop.Prices.Quote(item, Number(count), currency);
  } catch (error) {
    output.value = String(error);
    save.hidden = false;
  }
});
save.addEventListener("click", () => download(api));
document.querySelector("#quote").disabled = false;
