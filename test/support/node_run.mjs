// node node_run.mjs LOADER < inputs > results, with the streams of guarded_run.c.

import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const ARRAYS = { 1: Float32Array, 2: Uint8Array, 3: Int8Array, 5: Int16Array, 6: Int32Array, 7: BigInt64Array,
  9: Uint8Array, 10: Uint16Array, 11: Float64Array };
const REFUSED = 1;

const model = await (await import(pathToFileURL(process.argv[2]))).load();
const stream = new Uint8Array(readFileSync(0));
let position = 0;
const take = (Type, count) => new Type(stream.slice(position, (position += count * Type.BYTES_PER_ELEMENT)).buffer);
const takeWords = (count) => Array.from(take(BigInt64Array, count), Number);
const put = (array) => process.stdout.write(new Uint8Array(array.buffer));
const putWords = (...words) => put(BigInt64Array.from(words, BigInt));

const inputs = {};
for (const name of model.inputNames) {
  const [type, rank] = takeWords(2);
  const shape = takeWords(rank);
  inputs[name] = { data: take(ARRAYS[type], shape.reduce((a, b) => a * b, 1)), shape };
}
try {
  const outputs = model.run(inputs);
  putWords(0);
  for (const { data, shape } of model.outputNames.map((name) => outputs[name])) {
    // 0 leaves the type to the reader, as several share one kind of array.
    putWords(0, shape.length, ...shape);
    put(data);
  }
} catch (error) {
  if (error instanceof WebAssembly.RuntimeError) throw error;
  putWords(REFUSED);
}
