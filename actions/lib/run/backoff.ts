export interface RetryLimits {
  max_retries: number;
  retry_backoff_ms: number;
  max_backoff_ms: number;
}

/** The wait after attempt number `attempt` has failed. */
export function retryDelay(attempt: number, limits: RetryLimits): number {
  return Math.min(limits.retry_backoff_ms * 2 ** (attempt - 1), limits.max_backoff_ms);
}
