// node web.mjs LOADER JOB: prints the seconds of each run. See web.py.

import { pathToFileURL } from "node:url";

const model = await (await import(pathToFileURL(process.argv[2]))).load();
const { shape, inputs, runs } = JSON.parse(process.argv[3]);
for (const name in inputs) inputs[name] = { data: BigInt64Array.from(inputs[name], BigInt), shape };

function time() {
  const start = performance.now();
  model.run(inputs);
  return (performance.now() - start) / 1000;
}

// The engine optimises code once it has run for a while.
for (let spent = 0; spent < 1; ) spent += time();
console.log(JSON.stringify(Array.from({ length: runs }, time)));
