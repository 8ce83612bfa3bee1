/** Elements in row-major order. A float16 or a bfloat16 is its bits. */
export interface Tensor<Data> {
  data: Data;
  shape: readonly number[];
}

/** The elements alone will do if at most one axis is dynamic. */
export type Input<Data> = Tensor<Data> | Data;

/** What a model that was compiled with --state keeps between runs. */
export interface State {
  /** The positions that it holds. */
  readonly length: number;
  truncate(length: number): void;
  /** Frees its memory. It can then start again. */
  reset(): void;
}

export interface Model {
  readonly inputNames: (keyof Inputs)[];
  readonly outputNames: (keyof Outputs)[];
  /** Gives new arrays, or throws an Error that names the cause. */
  run(inputs: Inputs, state?: State): Outputs;
  newState(): State;
}

/** A file's address or its contents. */
export type Source = string | URL | Response | BufferSource;

/** By default the files lie beside this one. */
export function load(files?: { module?: Source; weights?: Source }): Promise<Model>;
