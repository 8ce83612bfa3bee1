// The structures of abi.h with 32-bit pointers: the offset of each field.
const VALUE = { kind: 0, type: 4, rank: 8, flags: 12, shape: 16, data: 144, items: 152, length: 156, size: 168 };
const CONTEXT = { workspace: 0, workspaceBytes: 4, weights: 48, weightsBytes: 52, message: 136, size: 648 };
const MODEL = { inputCount: 8, outputCount: 12, dims: 32, inputs: 36, outputs: 40, weightsFile: 48, plan: 52, run: 56,
  checkWeights: 72, getDefault: 148, state: 152 };
const PORT = { name: 0, kind: 4, type: 8, rank: 12, flags: 16, axes: 20, size: 24 };
const AXIS = { length: 8, dim: 16, size: 24 };
const DIM = { lower: 8, upper: 16, size: 24 };
const STATE = { flags: 16, length: 24, size: 56 };
const STATE_FUNCTIONS = { plan: 0, run: 4, truncate: 8, release: 24 };
const SEQUENCE = 1, NONE = 2, STRING = 8, MAX_RANK = 16, ALIGNMENT = 64;
const VALUE_ALLOCATE = 1, PORT_OPTIONAL = 1, PORT_DEFAULT = 4, STATE_ALLOCATE_AND_GROW = 3;

// By ingot_type. Any other takes a Uint8Array.
const ARRAYS = { 1: Float32Array, 3: Int8Array, 4: Uint16Array, 5: Int16Array, 6: Int32Array, 7: BigInt64Array,
  10: Uint16Array, 11: Float64Array, 12: Uint32Array, 13: BigUint64Array, 16: Uint16Array, 22: Int8Array, 26: Int8Array };

const product = (sizes) => sizes.reduce((a, b) => a * b, 1);
const beside = (name) => new URL(`./${encodeURIComponent(name)}`, import.meta.url);

async function read(source) {
  if (source instanceof ArrayBuffer) return new Uint8Array(source);
  if (ArrayBuffer.isView(source)) return new Uint8Array(source.buffer, source.byteOffset, source.byteLength);
  if (globalThis.process?.versions?.node && !(source instanceof Response) && !/^(https?|blob|data):/.test(source)) {
    const files = "node:fs/promises"; // Not a literal, which a bundler would follow.
    return (await import(files)).readFile(/^file:/.test(source) ? new URL(source) : source);
  }
  const response = source instanceof Response ? source : await fetch(source);
  if (!response.ok) throw new Error(`cannot fetch ${response.url}: status ${response.status}`);
  return new Uint8Array(await response.arrayBuffer());
}

// A module's memory. Any call may grow it, and so no view of it is kept.
class Heap {
  constructor(exports) {
    this.exports = exports;
  }
  get buffer() {
    return this.exports.memory.buffer;
  }
  word(address) {
    return new DataView(this.buffer).getUint32(address, true);
  }
  long(address) {
    return Number(new DataView(this.buffer).getBigInt64(address, true));
  }
  setWord(address, value) {
    new DataView(this.buffer).setUint32(address, value, true);
  }
  text(address, length = new Uint8Array(this.buffer, address).indexOf(0)) {
    return new TextDecoder("utf-8", { ignoreBOM: true }).decode(new Uint8Array(this.buffer, address, length));
  }
  call(field, ...parameters) {
    return this.exports.__indirect_function_table.get(this.word(field))(...parameters);
  }
  allocate(bytes) {
    const address = bytes < 2 ** 31 ? this.exports.malloc(Math.max(bytes, 1)) >>> 0 : 0;
    if (!address) throw new Error(`cannot allocate ${bytes} bytes`);
    return address;
  }
  allocateZeros(bytes) {
    const address = this.allocate(bytes);
    new Uint8Array(this.buffer, address, bytes).fill(0);
    return address;
  }
}

// -1 unless the model, or --dim, allows only one.
function readSize(heap, model, axis) {
  const index = heap.word(axis + AXIS.dim) | 0;
  if (index < 0) return heap.long(axis + AXIS.length);
  const dim = heap.word(model + MODEL.dims) + index * DIM.size;
  return heap.long(dim + DIM.lower) === heap.long(dim + DIM.upper) ? heap.long(dim + DIM.lower) : -1;
}

function readPorts(heap, model, address, count) {
  return Array.from({ length: count }, (_, i) => {
    const field = (offset) => heap.word(address + i * PORT.size + offset);
    const size = (_, axis) => readSize(heap, model, field(PORT.axes) + axis * AXIS.size);
    const [kind, type, flags] = [PORT.kind, PORT.type, PORT.flags].map(field);
    const sizes = Array.from({ length: field(PORT.rank) | 0 }, size);
    return { name: heap.text(field(PORT.name)), kind, type, flags, sizes };
  });
}

function guessShape(port, count) {
  const fixed = port.sizes.filter((size) => size >= 0);
  if (port.kind === SEQUENCE || port.sizes.length - fixed.length > 1)
    throw new TypeError(`input '${port.name}' needs its shape: pass { data, shape }`);
  return port.sizes.map((size) => (size >= 0 ? size : Math.floor(count / product(fixed))));
}

function readValue(heap, value) {
  const [kind, type, data] = [VALUE.kind, VALUE.type, VALUE.data].map((offset) => heap.word(value + offset));
  const list = (length, item) => Array.from({ length }, (_, i) => item(i));
  if (kind === NONE) return null;
  if (kind === SEQUENCE)
    return list(heap.word(value + VALUE.length), (i) => readValue(heap, heap.word(value + VALUE.items) + i * VALUE.size));
  const shape = list(heap.word(value + VALUE.rank), (axis) => heap.long(value + VALUE.shape + 8 * axis));
  if (type === STRING)
    return { data: list(product(shape), (i) => heap.text(heap.word(data + 8 * i), heap.word(data + 8 * i + 4))), shape };
  return { data: new (ARRAYS[type] ?? Uint8Array)(heap.buffer, data, product(shape)).slice(), shape };
}

class Model {
  #heap; #model; #context; #inputs; #outputs; #outputValues; #needed;
  #temporaries = [];
  #states = new WeakMap();
  #lostStates = new FinalizationRegistry((address) => {
    this.#releaseState(address);
    this.#heap.exports.free(address);
  });

  static async create(exports, weights) {
    const model = new Model(new Heap(exports));
    const name = model.#heap.word(model.#model + MODEL.weightsFile);
    if (name) model.#setWeights(await read(weights ?? beside(model.#heap.text(name))));
    return model;
  }

  constructor(heap) {
    const model = heap.exports.ingot_get_model();
    this.#heap = heap;
    this.#model = model;
    this.#context = heap.allocateZeros(CONTEXT.size);
    this.#needed = heap.allocate(4);
    this.#inputs = readPorts(heap, model, heap.word(model + MODEL.inputs), heap.word(model + MODEL.inputCount));
    this.#outputs = readPorts(heap, model, heap.word(model + MODEL.outputs), heap.word(model + MODEL.outputCount));
    this.#outputValues = heap.allocateZeros(this.#outputs.length * VALUE.size);
    this.#outputs.forEach((_, i) => heap.setWord(this.#outputValues + i * VALUE.size + VALUE.flags, VALUE_ALLOCATE));
    this.inputNames = this.#inputs.map((port) => port.name);
    this.outputNames = this.#outputs.map((port) => port.name);
  }

  #call(field, ...parameters) {
    if (this.#heap.call(field, this.#context, ...parameters))
      throw new Error(this.#heap.text(this.#context + CONTEXT.message));
  }

  #setWeights(bytes) {
    const heap = this.#heap;
    const address = Math.ceil(heap.allocate(bytes.length + ALIGNMENT) / ALIGNMENT) * ALIGNMENT;
    new Uint8Array(heap.buffer).set(bytes, address);
    heap.setWord(this.#context + CONTEXT.weights, address);
    heap.setWord(this.#context + CONTEXT.weightsBytes, bytes.length);
    this.#call(this.#model + MODEL.checkWeights);
  }

  #keep(address) {
    this.#temporaries.push(address);
    return address;
  }

  #writeNumbers(Type, data) {
    const address = this.#keep(this.#heap.allocate(data.length * Type.BYTES_PER_ELEMENT));
    new Type(this.#heap.buffer, address, data.length).set(data);
    return address;
  }

  #writeStrings(port, texts) {
    if (!texts.every((text) => typeof text === "string")) throw new TypeError(`input '${port.name}' needs strings`);
    const encoded = texts.map((text) => new TextEncoder().encode(text));
    return this.#writeNumbers(Uint32Array, encoded.flatMap((bytes) => [this.#writeNumbers(Uint8Array, bytes), bytes.length]));
  }

  #writeTensor(value, port, given) {
    const heap = this.#heap, Type = port.type === STRING ? Array : ARRAYS[port.type] ?? Uint8Array;
    const data = given?.data ?? given;
    if (!(data instanceof Type)) throw new TypeError(`input '${port.name}' needs a ${Type.name}`);
    const shape = Array.from(given.shape ?? guessShape(port, data.length));
    const isSize = (size) => Number.isSafeInteger(size) && size >= 0;
    if (shape.length > MAX_RANK || !shape.every(isSize) || product(shape) !== data.length)
      throw new RangeError(`input '${port.name}' has ${data.length} elements, which do not fill the shape [${shape}]`);
    const address = port.type === STRING ? this.#writeStrings(port, data) : this.#writeNumbers(Type, data);
    new BigInt64Array(heap.buffer, value + VALUE.shape, shape.length).set(shape.map(BigInt));
    heap.setWord(value + VALUE.type, port.type);
    heap.setWord(value + VALUE.rank, shape.length);
    heap.setWord(value + VALUE.data, address);
  }

  #writeInput(value, index, inputs) {
    const heap = this.#heap, port = this.#inputs[index];
    const given = Object.hasOwn(inputs, port.name) ? inputs[port.name] : null;
    if (given == null) {
      if (port.flags & PORT_DEFAULT) return this.#call(this.#model + MODEL.getDefault, index, value);
      if (port.flags & PORT_OPTIONAL) return heap.setWord(value + VALUE.kind, NONE);
      throw new TypeError(`input '${port.name}' is missing`);
    }
    if (port.kind !== SEQUENCE) return this.#writeTensor(value, port, given);
    if (!Array.isArray(given)) throw new TypeError(`input '${port.name}' needs an array of tensors`);
    const items = this.#keep(heap.allocateZeros(given.length * VALUE.size));
    given.forEach((item, i) => this.#writeTensor(items + i * VALUE.size, port, item));
    heap.setWord(value + VALUE.kind, SEQUENCE);
    heap.setWord(value + VALUE.type, port.type);
    heap.setWord(value + VALUE.items, items);
    heap.setWord(value + VALUE.length, given.length);
  }

  #reserveWorkspace(bytes) {
    const heap = this.#heap, start = this.#context + CONTEXT.workspace, size = this.#context + CONTEXT.workspaceBytes;
    if (bytes <= heap.word(size)) return;
    heap.exports.free(heap.word(start));
    heap.setWord(start, 0);
    heap.setWord(size, 0);
    heap.setWord(start, heap.allocate(bytes));
    heap.setWord(size, bytes);
  }

  run(inputs, state) {
    const heap = this.#heap, functions = heap.word(this.#model + MODEL.state);
    if (functions ? !this.#states.has(state) : state !== undefined)
      throw new TypeError(functions ? "run needs a state from this model's newState" : "the model keeps no state");
    for (const name of Object.keys(inputs))
      if (!this.inputNames.includes(name))
        throw new TypeError(`the model has no input '${name}'; it has ${this.inputNames.join(", ")}`);
    const [plan, run, ...first] = functions
      ? [functions + STATE_FUNCTIONS.plan, functions + STATE_FUNCTIONS.run, this.#states.get(state)]
      : [this.#model + MODEL.plan, this.#model + MODEL.run];
    try {
      const values = this.#keep(heap.allocateZeros(this.#inputs.length * VALUE.size));
      this.#inputs.forEach((_, i) => this.#writeInput(values + i * VALUE.size, i, inputs));
      const parameters = [...first, values, this.#inputs.length, this.#outputValues, this.#outputs.length];
      this.#call(plan, ...parameters, this.#needed);
      this.#reserveWorkspace(heap.word(this.#needed));
      this.#call(run, ...parameters);
    } finally {
      for (const address of this.#temporaries.splice(0)) heap.exports.free(address);
    }
    return Object.fromEntries(this.outputNames.map((name, i) => [name, readValue(heap, this.#outputValues + i * VALUE.size)]));
  }

  #releaseState(address) {
    const heap = this.#heap;
    heap.call(heap.word(this.#model + MODEL.state) + STATE_FUNCTIONS.release, this.#context, address);
    new Uint8Array(heap.buffer, address, STATE.size).fill(0);
    heap.setWord(address + STATE.flags, STATE_ALLOCATE_AND_GROW);
  }

  newState() {
    const heap = this.#heap, functions = heap.word(this.#model + MODEL.state);
    if (!functions) throw new TypeError("the model keeps no state; compile it with --state");
    const address = heap.allocateZeros(STATE.size);
    heap.setWord(address + STATE.flags, STATE_ALLOCATE_AND_GROW);
    const state = {
      get length() {
        return heap.long(address + STATE.length);
      },
      truncate: (length) => this.#call(functions + STATE_FUNCTIONS.truncate, this.#states.get(state), BigInt(length)),
      reset: () => this.#releaseState(this.#states.get(state)),
    };
    this.#states.set(state, address);
    this.#lostStates.register(state, address);
    return state;
  }
}

export async function load({ module, weights } = {}) {
  const { instance } = await WebAssembly.instantiate(await read(module ?? beside(MODULE)));
  instance.exports._initialize();
  return Model.create(instance.exports, weights);
}
