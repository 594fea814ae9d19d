// jco componentize slug.js --wit slug.wit --out slug.wasm --disable all

export function slugify(title, maxWords) {
  const words = title.toLowerCase().match(/[a-z0-9]+/g);
  // A thrown string is the function's `err`.
  if (!words) throw "the title has no letters or digits";
  return words.slice(0, maxWords).join("-");
}
