// What the page holds: its data, which is read at once, and its packs, which are inflated when they are asked for.

/** @import { Figures, Program, SourceFile } from "./types.mjs" */

/** @type {{language: string, caveats: string[], files: SourceFile[], programs: Program[], run: Figures | null}} */
export const { language, caveats, files, programs, run } = JSON.parse(
  document.getElementById("data")?.textContent ?? "",
);

/** The files that the page lists, the user's first. */
export const listedFiles = files.filter((file) => file.listed).sort((a, b) => Number(a.library) - Number(b.library));

/** A file that the page can show. @type {(name: string | null | undefined) => SourceFile | undefined} */
export const fileNamed = (name) => files.find((file) => file.name === name && (file.listed || file.text !== null));

/** @type {(name: string) => boolean} */
export const hasPack = (name) => document.getElementById(name) !== null;

/** How many packs stay inflated. */
const KEPT_PACKS = 8;
/** The latest last. @type {Map<string, Promise<any>>} */
const inflated = new Map();

/** @type {(name: string) => Promise<any>} */
export function unpack(name) {
  const contents = inflated.get(name) ?? inflate(document.getElementById(name)?.textContent ?? "");
  inflated.delete(name);
  inflated.set(name, contents);
  if (inflated.size > KEPT_PACKS) inflated.delete([...inflated.keys()][0]);
  return contents;
}

/** @type {(base64: string) => Promise<any>} */
function inflate(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  const stream = new ReadableStream({
    start(controller) {
      controller.enqueue(bytes);
      controller.close();
    },
  });
  return new Response(stream.pipeThrough(new DecompressionStream("deflate"))).json();
}
