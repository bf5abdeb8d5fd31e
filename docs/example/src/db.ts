export const POOL_SIZE = 20;
export const QUERY_TIMEOUT_MS = 10 * 1000;
export const RETRIES = 2;
