/** The build of sql.js that has its WebAssembly inside, so that a bundle needs no file beside it. */
declare module "sql.js/dist/sql-wasm-inline.js" {
  export type Value = string | number | bigint | Uint8Array | null;

  export interface Database {
    run(script: string): void;
    exec(query: string, parameters: null, options: { useBigInt: true }): { columns: string[]; values: Value[][] }[];
    close(): void;
  }

  export default function load(): Promise<{ Database: new (image?: Uint8Array) => Database }>;
}
