/** Of every document on the state branch. */
export const SCHEMA_VERSION = 1;
